// One victim's cost while other processes read the clock flat out.
#pragma once

#include "plan.h"

struct neighbours {
    int count;       // 0 if this was not measured
    double quiet_ns; // while they spin without reading, so that sharing a core or a power budget does not count
    double noisy_ns;
    double calls_per_second; // of all the neighbours
};

// The team's first CPU is the victim's, and each other one a neighbour's. Leaves the caller pinned.
struct neighbours measure_neighbours(const struct benchmark *benchmark, const struct team *team, int64_t window_ns);
