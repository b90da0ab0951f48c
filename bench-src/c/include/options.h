// The command line.
#pragma once

#include "benchmark.h"
#include "plan.h"

struct options {
    const struct profile *profile;
    bool json;
    bool counter_only;
    bool narrowed;      // by --only
    int max_workers;    // 0 if not given
    int census_seconds; // likewise
    bool selected[MAX_BENCHMARKS];
};

// Exits after --help, --list or a mistake.
struct options parse_options(int argc, char **argv);
