// The slowest calls: short batches over many kernel ticks, and what their spikes coincide with.
#pragma once

#include "benchmark.h"

enum { TAIL_CALLS = 16, TAIL_PERCENTILES = 5, TIMELINE_TICKS = 6, TIMELINE_SLOTS = 48 };

struct tail_batch {
    double at_ns; // since the first batch
    float ns;
    bool ticked; // the kernel rewrote its data page meanwhile
};

// A call's time is the usual one, plus all that its batch took beyond the usual batch.
struct tail {
    int batches;                            // 0 if this was not measured
    double percentile_ns[TAIL_PERCENTILES]; // 0 where there were too few batches
    double max_ns;
    int ticks, page_updates, tick_interrupts, other_interrupts;
    double page_update_ns, tick_interrupt_ns; // the median excess of such a batch
    double slot_ns;
    float timeline_ns[TIMELINE_SLOTS]; // the slowest call of each slot, or 0 if none ran
    bool slot_ticked[TIMELINE_SLOTS];
};

extern const struct percentile {
    double fraction;
    const char *field;
} tail_percentiles[TAIL_PERCENTILES];

struct tail measure_tail(const struct benchmark *benchmark, int64_t window_ns, bool gentle);
struct tail sum_up_tail(const struct tail_batch *batches, int count, double stopwatch_ns, int64_t tick_ns);

struct tail_conditions {
    int cpu, hz;
    bool pinned, isolated, nohz_full;
    char governor[32]; // empty if there is none
};

// Pins the caller: to an isolated CPU if one is allowed, else to the last one, which the kernel uses least.
struct host;
struct tail_conditions settle_for_tails(const char *root, const struct host *host);
