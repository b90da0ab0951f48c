// Which CPUs the workers of a scaling curve take, and in what order.
#pragma once

#include "host.h"

enum placement { PLACEMENT_NO_CHOICE, PLACEMENT_PACKED, PLACEMENT_SPREAD };
enum smt { SMT_NO_CHOICE, SMT_OFF, SMT_ON };
enum { MAX_CURVES = 4 };

struct variant {
    enum placement placement;
    enum smt smt;
};

struct curve {
    struct variant variant;
    int *cpus; // N workers take the first N
    int cpu_count;
    int fewest_workers; // below this, the variant's name would not be true
};

// Returns how many curves the host offers. The last one reaches every CPU.
int lay_out_curves(const struct host *host, struct curve curves[MAX_CURVES]);

// NULL where the host has no choice.
const char *placement_name(enum placement placement);
const char *smt_name(enum smt smt);
