// Clocks that a background thread refreshes, and the check of what they give up.
#pragma once

#include "benchmark.h"
#include "host.h"

enum { CACHED_CLOCKS = 3 };

struct cache {
    int64_t (*read)(void); // wall time in ns
    int64_t unit_ns;       // it is compared with real readings in whole units
    int64_t period_ns;     // 0 if the updater spins
    void (*refresh)(void);
};

struct cache_figures {
    int64_t checks; // 0 for a clock that is not cached
    int64_t backwards_within, backwards_between;
    double period_ns, updater_cpu_share, stale_median_ns, stale_worst_ns, outside_share, smallest_step_ns;
};

const struct cache *cache_of(const struct benchmark *benchmark);

// A process has one updater at most. A spinning one takes the last CPU that we may use.
void start_updater(const struct cache *cache);
int64_t updater_cpu_ns(void);
void stop_updater(void);

int64_t realtime_ns(void);

// Two threads read for that long. Those beyond busy_threads nap between checks, and so need no CPU of their own.
struct cache_figures check_cache(const struct cache *cache, int64_t window_ns, int busy_threads);
