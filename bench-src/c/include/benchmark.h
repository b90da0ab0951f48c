// What can be measured. A family of benchmarks is one file with one table, named in catalog.c.
#pragma once

#include "support.h"

#define READ_FAILED INT64_MIN
#define NO_CLOCK_ID (-1)

enum trait {
    SCALED = 1 << 0,  // also measured with many workers
    COARSE = 1 << 1,  // advances at kernel ticks
    COUNTER = 1 << 2, // reads in counter ticks, not nanoseconds
    TAILED = 1 << 3,  // its slowest calls are measured too
    CACHED = 1 << 8,  // needs an updater, so it is measured apart, and by default in the full profile only
};

struct benchmark {
    const char *name; // NULL ends a table
    void (*loop)(uint64_t calls);
    // One reading, or READ_FAILED with errno set. NULL for what is not a clock.
    int64_t (*read)(void);
    // Optional. Runs in each process before the first loop, and returns NULL or the reason to skip.
    const char *(*prepare)(void);
    int clock_id;    // for clock_getres, or NO_CLOCK_ID
    int64_t unit_ns; // the claimed resolution of a clock with no id, or 0
    unsigned traits;
};

// Defines loop_<name>. The empty asm hides the count, so that no compiler unrolls or removes the loop.
#define DEFINE_TIMED_LOOP(name, call)                                                                                  \
    __attribute__((noinline, aligned(64))) static void loop_##name(uint64_t calls)                                     \
    {                                                                                                                  \
        do {                                                                                                           \
            (void)(call);                                                                                              \
            __asm__ volatile("" : "+r"(calls));                                                                        \
        } while (--calls);                                                                                             \
    }

extern const struct benchmark clock_benchmarks[];
extern const struct benchmark span_benchmarks[];
extern const struct benchmark cache_benchmarks[];

// Processes name a benchmark to each other by its index, since addresses differ after exec.
enum { MAX_BENCHMARKS = 64 };
int catalog_size(void);
const struct benchmark *catalog_at(int index);
int catalog_find(const char *name); // -1 if there is none
