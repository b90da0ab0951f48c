// Which CPUs the check may use, and whether their clocks agree.
#pragma once

#include "support.h"

struct comparison {
    int cpus; // how many were compared with the first
    // The largest offset that is proved, its CPU, and the largest that is not ruled out.
    int64_t offset_ns;
    int offset_cpu;
    int64_t bound_ns;
};

// Takes the isolated CPUs out of this process's affinity, unless it has no others.
void keep_off_isolated_cpus(const char *root);

// Compares up to `most` CPUs with the first, spread over the machine. Each `turn` takes the next ones.
struct comparison compare_cpus(int most, int64_t turn);
