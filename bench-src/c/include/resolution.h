// The steps in which a clock advances.
#pragma once

#include "benchmark.h"

// 0 means unknown.
struct resolution {
    double claimed_ns, observed_ns, period_ns;
};

// A clock is watched through the whole run: one that counts seconds, or ticks of unknown length, needs that long.
struct watch {
    const struct benchmark *clock;
    struct resolution found;
    double step; // in the clock's own unit
    int64_t first_reading, last_reading, started;
};

struct watch start_watch(const struct benchmark *clock);
void continue_watch(struct watch *watch);
struct resolution finish_watch(struct watch *watch);
