// The steps in which a clock advances.
#pragma once

#include "benchmark.h"

// 0 means unknown.
struct resolution {
    double claimed_ns, observed_ns, period_ns;
};

// A clock is tracked through the whole run: one that counts seconds, or ticks of unknown length, needs that long.
struct tracker {
    const struct benchmark *clock;
    struct resolution found;
    double step; // in the clock's own unit
    int64_t first_reading, last_reading, started;
};

struct tracker start_tracking(const struct benchmark *clock);
void continue_tracking(struct tracker *tracker);
struct resolution finish_tracking(struct tracker *tracker);
