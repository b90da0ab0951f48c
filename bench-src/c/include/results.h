// A whole run, and the ways to print it.
#pragma once

#include "cache.h"
#include "options.h"
#include "probe.h"
#include "resolution.h"
#include "rounds.h"
#include "studies.h"

struct measurement {
    const char *benchmark;
    const struct team *team;
    enum path path;
    struct summary ns_per_call;
    double calls_per_second;
    double system_share; // negative if no kernel tick fell in the measurement
    bool busy;           // the workers were kept off their CPUs for much of the time
    struct resolution resolution;
    struct cache_figures cache;
    struct study study;
};

struct skip {
    const char *what;
    char reason[REASON_SIZE];
};

struct results {
    struct host host;
    struct plan plan;
    struct team *cache_teams[CACHED_CLOCKS];
    struct measurement *measurements;
    int measurement_count;
    struct tail_conditions tail_conditions;
    struct health health;
    struct skip skipped[2 * MAX_BENCHMARKS];
    int skipped_count;
    int rounds;
    bool pinned, executed, clocksource_changed;
    int64_t elapsed_ns;
};

void measure(const struct options *options, struct results *results);
void check_counter_alone(const struct options *options, struct results *results);
struct measurement sum_up_row(struct row *row, enum path path);
void measure_caches(const struct options *options, struct pace pace, struct results *results);
void free_results(struct results *results);

void print_json(const struct results *results);
void print_table(const struct results *results);
