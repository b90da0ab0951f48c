#include "plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SLICE_NS (5 * MILLISECOND)
#define SHORTEST_SLICE_NS MILLISECOND
#define GENTLE_WORKERS 4
// Allowances for starting, pinning and ending a worker.
#define THREAD_START_NS (100 * MICROSECOND)
#define PROCESS_START_NS (300 * MICROSECOND)

#define MS MILLISECOND

// clang-format off
static const struct profile profiles[] = {
    // name     rounds         solo row  scaling row  scaling     curves load     tail      neighbours health    refresh
    {"smoke",   FEWEST_ROUNDS, 20 * MS,  20 * MS,     200 * MS,   false, 0,       0,        0,         25 * MS,  100 * MS},
    {"default", 9,             80 * MS,  90 * MS,     7 * SECOND, true,  10 * MS, 70 * MS,  100 * MS,  100 * MS, SECOND},
    {"full",    21,            800 * MS, SECOND,      12 * SECOND, true, 50 * MS, 600 * MS, SECOND,    SECOND,   10 * SECOND},
};
// clang-format on

const struct profile *find_profile(const char *name)
{
    for (size_t index = 0; index < COUNT(profiles); index++)
        if (!strcmp(profiles[index].name, name))
            return &profiles[index];
    return NULL;
}

const char *worker_kind_name(enum worker_kind kind)
{
    return kind == THREADS ? "threads" : "processes";
}

int worker_limit(const struct host *host, int max_workers, bool gentle)
{
    double limit = max_workers ? max_workers : gentle ? GENTLE_WORKERS : MAX_CPUS;
    // Rounded down: a worker beyond the quota would measure the throttling.
    if (host->quota_cpus)
        limit = fmin(limit, fmax(1, floor(host->quota_cpus)));
    return fmin(limit, host->cpu_count);
}

static struct team list_benchmarks(const bool runnable[MAX_BENCHMARKS], unsigned traits, struct pace pace)
{
    struct team team = {.pace = pace};
    for (int index = 0; index < catalog_size(); index++)
        if (runnable[index] && (catalog_at(index)->traits & traits) == traits)
            team.benchmarks[team.benchmark_count++] = index;
    return team;
}

static void add_team(struct plan *plan, const struct team *model, enum worker_kind kind, const struct curve *curve,
                     int workers)
{
    plan->teams = reallocate(plan->teams, plan->team_count + 1, sizeof *plan->teams);
    struct team *team = &plan->teams[plan->team_count++];
    *team = *model;
    team->kind = kind;
    team->workers = workers;
    if (workers > 1)
        team->variant = curve->variant;
    for (int worker = 0; worker < workers; worker++)
        team->cpus[worker] = curve->cpus[worker];
    if (workers > plan->most_workers)
        plan->most_workers = workers;
}

static void add_point(struct plan *plan, const struct team *model, const struct curve *curve, int workers)
{
    if (workers < curve->fewest_workers)
        return;
    add_team(plan, model, THREADS, curve, workers);
    add_team(plan, model, PROCESSES, curve, workers);
}

static void add_whole_curves(struct plan *plan, const struct team *model, const struct curve *curves, int count,
                             int limit)
{
    for (const struct curve *curve = curves; curve < curves + count; curve++) {
        int most = fmin(limit, curve->cpu_count);
        for (int workers = 2; workers < most; workers *= 2)
            add_point(plan, model, curve, workers);
        add_point(plan, model, curve, most);
    }
}

static void add_widest_point(struct plan *plan, const struct team *model, const struct curve *curves, int count,
                             int limit)
{
    while (count-- && plan->most_workers == 1)
        add_point(plan, model, &curves[count], fmin(limit, curves[count].cpu_count));
}

// Cuts a row's time into slices, and returns how long the team will take in all.
static int64_t schedule(struct team *team, const struct plan *plan, int64_t row_ns)
{
    struct pace pace = team->pace;
    // On a coarse clock, the pilot and the start each wait for a tick, and the pilot lasts another.
    int64_t pilot_ns = pace.tick_ns ? 3 * pace.tick_ns : pace.chunk_ns;
    int64_t shortest_ns = fmax(SHORTEST_SLICE_NS, pace.tick_ns ? pace.tick_ns : pace.chunk_ns);
    int64_t working_ns = row_ns / plan->rounds / (plan->gentle ? 2 : 1);

    team->passes = fmax(1, round(working_ns / fmax(USUAL_SLICE_NS, 2 * pilot_ns)));
    team->slice_ns = fmax(shortest_ns, working_ns / team->passes - pilot_ns);
    team->rest_ns = plan->gentle ? team->slice_ns + pilot_ns : 0;

    int64_t turn_ns = team->rest_ns + pilot_ns + team->slice_ns;
    int64_t start_ns = (team->workers - 1) * (team->kind == THREADS ? THREAD_START_NS : PROCESS_START_NS);
    return plan->rounds * (start_ns + turn_ns * team->passes * team->benchmark_count);
}

struct plan make_plan(const struct profile *profile, const struct host *host, struct pace pace, int max_workers,
                      const bool runnable[MAX_BENCHMARKS])
{
    // On a coarse clock every slice costs several ticks, so there is time for fewer of them.
    struct plan plan = {
        .rounds = pace.tick_ns ? FEWEST_ROUNDS : profile->rounds,
        .gentle = clocksource_is_fragile(host->clocksource),
    };
    struct curve curves[MAX_CURVES];
    int curve_count = lay_out_curves(host, curves);
    struct team solo = list_benchmarks(runnable, 0, pace), scaled = list_benchmarks(runnable, SCALED, pace);

    add_team(&plan, &solo, THREADS, curves, 1);
    if (scaled.benchmark_count) {
        add_team(&plan, &scaled, PROCESSES, curves, 1);
        int limit = worker_limit(host, max_workers, plan.gentle);
        bool whole_curves = profile->whole_curves && (!pace.tick_ns || curve_count == 1);
        (whole_curves ? add_whole_curves : add_widest_point)(&plan, &scaled, curves, curve_count, limit);
    }
    for (int curve = 0; curve < curve_count; curve++)
        free(curves[curve].cpus);

    plan.expected_ns = schedule(plan.teams, &plan, profile->solo_row_ns);
    for (int team = 1; team < plan.team_count; team++) {
        int64_t share_ns = profile->scaling_ns / ((plan.team_count - 1) * scaled.benchmark_count);
        plan.expected_ns += schedule(&plan.teams[team], &plan, fmin(profile->scaling_row_ns, share_ns));
    }
    return plan;
}
