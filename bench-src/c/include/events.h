// The CPU's performance counters, for the calling thread in user mode.
#pragma once

#include "benchmark.h"

// The numbers of <linux/perf_event.h>, which a musl host often lacks.
struct event {
    uint32_t type;
    uint64_t config;
};
#define INSTRUCTIONS ((struct event){0, 1})
#define CACHE_MISSES ((struct event){0, 3})

// NULL, or why instructions cannot be counted.
const char *events_obstacle(void);

// Negative if the event cannot be counted.
double events_per_call(struct event event, void (*loop)(uint64_t calls), uint64_t calls);
