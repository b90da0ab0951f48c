// The span timers, and what they are worth apart from their cost.
#pragma once

#include "benchmark.h"
#include "child.h"
#include "fleetclock/span.h"

enum { SPAN_TIMERS = 8, SPAN_AGES = 5 };

struct span_timer {
    struct fleetclock_span (*around)(uint64_t steps); // one span around that much load
    void (*loop_around)(uint64_t spans, uint64_t steps);
};

const struct span_timer *span_timer_of(const struct benchmark *benchmark); // NULL for any other benchmark

// Calibrates and refreshes as a user of the header would. Timed loops make do with a shorter calibration.
void restart_span_timers(void);

// A chain of multiplications, each of which needs the one before. Its time does not depend on memory.
FLEETCLOCK_INLINE uint64_t run_load(uint64_t value, uint64_t steps)
{
    for (; steps; steps--) {
        value *= value;
        __asm__ volatile("" : "+r"(value), "+r"(steps));
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

struct span_load {
    double load_ns, overhead_ns;    // load_ns is 0 if this was not measured
    double short_ns, short_read_ns; // a load of about 100 ns, and the duration that the timer gives it
};

struct span_load measure_span_load(const struct span_timer *timer, int64_t window_ns);

// The timer's wall time less CLOCK_REALTIME, at each of span_ages after a refresh.
struct span_errors {
    int ages;
    double ns[SPAN_AGES];
};

extern const struct span_age {
    int64_t ns;
    const char *field, *label;
} span_ages[SPAN_AGES];

// A process that sleeps between its readings, so the other measurements can go on meanwhile.
struct child start_error_sampler(const bool runnable[MAX_BENCHMARKS], int64_t oldest_ns);
bool finish_error_sampler(const struct child *sampler, struct span_errors errors[MAX_BENCHMARKS]);
