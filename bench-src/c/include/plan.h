// Divides a profile's time among benchmarks, teams of workers and rounds.
#pragma once

#include "batch.h"
#include "benchmark.h"
#include "placement.h"

// The fewest processes whose medians give a 95% interval.
enum { FEWEST_ROUNDS = 6 };

struct profile {
    const char *name;
    int rounds;
    int64_t solo_row_ns;    // for each single-worker row, over all rounds
    int64_t scaling_row_ns; // for each other row, unless together they pass scaling_ns
    int64_t scaling_ns;
    bool whole_curves; // or only the point with most workers
    // The studies. 0 leaves out the tails or the neighbours.
    int64_t load_ns, tail_ns; // for each benchmark
    int64_t neighbours_ns;
    int64_t health_ns; // idle, and as long again busy
    int64_t oldest_refresh_ns;
};

enum worker_kind { THREADS, PROCESSES };

// Workers that start together and take turns at the same benchmarks. Holds no pointer, so it can cross an exec.
struct team {
    enum worker_kind kind;
    int workers;
    struct variant variant;
    int benchmarks[MAX_BENCHMARKS];
    int benchmark_count;
    int passes; // over all the benchmarks, in each round
    int64_t slice_ns;
    int64_t rest_ns; // before each slice
    struct pace pace;
    uint16_t cpus[MAX_CPUS];
};

struct plan {
    struct team *teams; // the first is the lone thread
    int team_count;
    int rounds;
    int most_workers;
    bool gentle;
    int64_t expected_ns;
};

const struct profile *find_profile(const char *name);
struct plan make_plan(const struct profile *profile, const struct host *host, struct pace pace, int max_workers,
                      const bool runnable[MAX_BENCHMARKS]);
int worker_limit(const struct host *host, int max_workers, bool gentle);
const char *worker_kind_name(enum worker_kind kind);
