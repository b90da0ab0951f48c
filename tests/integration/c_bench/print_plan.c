// Prints the plan for a fake host as JSON. Arguments: ROOT PROFILE MAX_WORKERS CHUNK_NS TICK_NS ALLOWED_CPU...
#include "plan.h"

#include <stdlib.h>

enum { FIRST_CPU_ARGUMENT = 6 };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void print_team(const struct team *team)
{
    printf(
        "{\"kind\": \"%s\", \"placement\": \"%s\", \"smt\": \"%s\", \"slice_ns\": %ld, \"rest_ns\": %ld, \"cpus\": [",
        worker_kind_name(team->kind), or_empty(placement_name(team->variant.placement)),
        or_empty(smt_name(team->variant.smt)), (long)team->slice_ns, (long)team->rest_ns);
    for (int worker = 0; worker < team->workers; worker++)
        printf("%s%d", worker ? ", " : "", team->cpus[worker]);
    printf("]}");
}

int main(int argc, char **argv)
{
    int allowed[MAX_CPUS], count = 0;
    for (int argument = FIRST_CPU_ARGUMENT; argument < argc; argument++)
        allowed[count++] = atoi(argv[argument]);
    bool runnable[MAX_BENCHMARKS] = {false};
    for (int index = 0; index < catalog_size(); index++)
        runnable[index] = !(catalog_at(index)->traits & CACHED);

    struct host host = inspect_host(argv[1], allowed, count);
    struct pace pace = {atol(argv[4]), atol(argv[5])};
    struct plan plan = make_plan(find_profile(argv[2]), &host, pace, atoi(argv[3]), runnable);

    printf("{\"quota\": %g, \"workers\": %d, \"seconds\": %g, \"teams\": [", host.quota_cpus, plan.most_workers,
           (double)plan.expected_ns / SECOND);
    for (int team = 0; team < plan.team_count; team++) {
        printf("%s", team ? ", " : "");
        print_team(&plan.teams[team]);
    }
    puts("]}");
    free(plan.teams);
    free(host.cpus);
    return 0;
}
