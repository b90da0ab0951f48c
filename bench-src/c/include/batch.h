// Timing batches of calls with a clock that may itself be slow or coarse.
#pragma once

#include "support.h"

typedef int64_t (*clock_reader)(void);
typedef void (*timed_loop)(uint64_t calls);

struct pace {
    int64_t chunk_ns; // how long to run between two readings of the clock
    int64_t tick_ns;  // 0, or the step of a clock so coarse that batches must run from tick to tick
};

enum { MAX_SLICE_BATCHES = 256 };

// One worker's uninterrupted turn at one benchmark.
struct slice {
    uint64_t calls;
    int64_t ended;
    int batch_count;
    float ns_per_call[MAX_SLICE_BATCHES];
};

struct pace choose_pace(clock_reader now);
int64_t wait_for_step(clock_reader now);

// The pilot: how many calls fill a chunk. It is also the warm-up.
uint64_t size_chunk(clock_reader now, struct pace pace, timed_loop loop);

// Times batches until the deadline, and at least one.
void time_slice(clock_reader now, struct pace pace, timed_loop loop, uint64_t chunk, int64_t deadline,
                struct slice *slice);
