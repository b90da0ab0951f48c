// Runs one team: starts and pins its workers, and releases them together for each slice.
#pragma once

#include "plan.h"

// Summed over workers.
struct cpu_usage {
    int64_t user_ns; // these two are sampled at kernel ticks
    int64_t system_ns;
    int64_t running_ns;
    int64_t wall_ns;
};

// One slice of the whole team.
struct turn {
    int position; // in the team's list of benchmarks
    bool pinned;
    double calls_per_second;
    struct cpu_usage usage;
    int batch_count;
};

typedef void (*turn_handler)(const struct turn *turn, const float *ns_per_call, void *context);

// Calls the handler passes * benchmark_count times, once all measuring is over. The seed orders the benchmarks.
void run_team(const struct team *team, unsigned seed, turn_handler handle, void *context);

void add_usage(struct cpu_usage *total, struct cpu_usage part);
