// Whether the CPU's counter can be trusted. Each figure has a bound that the measurement itself proves, so a busy host
// widens the bounds, and cannot make a sound counter look faulty.
#pragma once

#include "host.h"

// Tests pass a faulty one.
typedef int64_t (*counter_reader)(void);

struct declaration {
    bool has_invariant_bit, invariant;
    double hz; // 0 if nothing declares a frequency
    const char *by;
    double tolerance_ppm; // how far a sound counter may be from it
};

struct declaration read_declaration(const char *root);

// Hz by CLOCK_MONOTONIC_RAW: the true rate lies between the two.
struct rate {
    double low, high;
};

struct steps {
    int64_t readings, backward, largest; // `largest` in ticks
};

struct rates {
    struct rate idle, busy, overall;
};

struct rates measure_rates(counter_reader read, int64_t window_ns, struct steps *steps);

// Another CPU's counter less the first CPU's, in ticks: the truth lies between the two.
struct offset {
    int64_t low, high;
    int64_t exchanges; // 0 if the other CPU could not be reached
};

// The caller is pinned to `home`. Two threads pass readings back and forth; with `alone`, one moves between the CPUs.
struct offset measure_offset(counter_reader read, int home, int other, bool alone, int64_t close_ticks,
                             int64_t deadline, struct steps *steps);

void note_step(struct steps *steps, int64_t earlier, int64_t later);

enum fault { OFFSET = 1, BACKWARD_STEPS = 2, WRONG_RATE = 4, RATE_VARIES = 8 };

struct health {
    bool checked;
    unsigned faults;
    const char *doubt; // NULL, or why a counter without faults is not proved sound
    struct declaration declared;
    double hz, drift_ppm, drift_bound_ppm, idle_busy_ppm, idle_busy_bound_ppm;
    int cpus_checked, offset_cpu;
    double offset_ns;                     // the largest that is proved, so 0 on a sound host
    double offset_low_ns, offset_high_ns; // every CPU's lies between these
    int64_t readings, backward_steps;
    double largest_backward_ns;
};

// Leaves the caller pinned.
struct health check_health(counter_reader read, struct declaration declared, const struct host *host, int workers,
                           int64_t window_ns);

const char *health_verdict(const struct health *health);
void describe_health(const struct health *health, char *text, size_t size);
enum { HEALTH_TEXT_SIZE = 600 };
