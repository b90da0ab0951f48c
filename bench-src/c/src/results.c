// Makes a measurement of a row of rounds, and frees the results of a run.
#include "results.h"

#include <math.h>
#include <stdlib.h>

// Workers that ran for less of the wall time than this were competing for their CPUs.
#define BUSY_BELOW 0.9

struct measurement sum_up_row(struct row *row, enum path path)
{
    struct cpu_usage usage = row->usage;
    double sampled_ns = usage.user_ns + usage.system_ns;
    return (struct measurement){
        .benchmark = catalog_at(row->benchmark)->name,
        .team = row->team,
        .path = path,
        .ns_per_call = summarize(&row->batches, &row->round_medians),
        .calls_per_second = quantile(&row->rates, 0.5),
        .system_share = sampled_ns > 0 ? fmin(1, fmax(0, usage.system_ns / sampled_ns)) : -1,
        .busy = usage.running_ns && usage.running_ns < BUSY_BELOW * usage.wall_ns,
    };
}

void free_results(struct results *results)
{
    free(results->measurements);
    free(results->plan.teams);
    for (int number = 0; number < CACHED_CLOCKS; number++)
        free(results->cache_teams[number]);
    free(results->host.cpus);
}
