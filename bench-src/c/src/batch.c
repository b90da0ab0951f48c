#include "batch.h"

#include <math.h>
#include <stdlib.h>

// Short enough that most batches meet no interrupt.
#define SHORTEST_CHUNK_NS (200 * MICROSECOND)
// A chunk lasts this many steps of the clock, which keeps the clock's share of a figure to 0.5%.
#define STEPS_PER_CHUNK 200
#define READINGS_OF_A_STOPPED_CLOCK 200000000

static int64_t next_step(clock_reader now, int64_t from, int64_t *readings)
{
    for (*readings = 1; *readings < READINGS_OF_A_STOPPED_CLOCK; ++*readings) {
        int64_t reading = now();
        if (reading > from)
            return reading;
    }
    fail(EXIT_FAILURE, "the monotonic clock does not advance; check the clocksource in the kernel log");
}

int64_t wait_for_step(clock_reader now)
{
    int64_t readings;
    return next_step(now, now(), &readings);
}

struct pace choose_pace(clock_reader now)
{
    // The least of several, since an interruption only ever adds.
    double step = INFINITY, cost = INFINITY;
    int64_t started = wait_for_step(now), last = started;
    for (int seen = 0; seen < 4 || (seen < 200 && last - started < 2 * MILLISECOND); seen++) {
        int64_t readings, reading = next_step(now, last, &readings);
        step = fmin(step, reading - last);
        cost = fmin(cost, (double)(reading - last) / readings);
        last = reading;
    }
    // From tick to tick the errors are cost/chunk and chunk/tick, whose sum is least at the geometric mean.
    if (step > 100 * MICROSECOND && step > 16 * cost)
        return (struct pace){.chunk_ns = sqrt(step * cost), .tick_ns = step};
    return (struct pace){.chunk_ns = fmax(SHORTEST_CHUNK_NS, STEPS_PER_CHUNK * step)};
}

static uint64_t calls_in_chunk(struct pace pace, double ns_per_call)
{
    return ceil(pace.chunk_ns / ns_per_call);
}

static int64_t time_calls(clock_reader now, timed_loop loop, uint64_t calls)
{
    int64_t started = now();
    loop(calls);
    return now() - started;
}

static uint64_t size_on_fine_clock(clock_reader now, struct pace pace, timed_loop loop)
{
    for (uint64_t calls = 1;; calls *= 2) {
        int64_t elapsed = time_calls(now, loop, calls);
        // A second opinion, in case that run was interrupted.
        if (elapsed >= pace.chunk_ns / 8)
            elapsed = fmin(elapsed, time_calls(now, loop, calls));
        if (elapsed >= pace.chunk_ns / 8)
            return calls_in_chunk(pace, (double)elapsed / calls);
    }
}

static uint64_t size_on_coarse_clock(clock_reader now, struct pace pace, timed_loop loop)
{
    int64_t started = wait_for_step(now), ended = started;
    uint64_t total = 0;
    for (uint64_t calls = 1; ended <= started; calls += calls / 8 + 1) {
        loop(calls);
        total += calls;
        ended = now();
    }
    return calls_in_chunk(pace, (double)(ended - started) / total);
}

uint64_t size_chunk(clock_reader now, struct pace pace, timed_loop loop)
{
    return (pace.tick_ns ? size_on_coarse_clock : size_on_fine_clock)(now, pace, loop);
}

void time_slice(clock_reader now, struct pace pace, timed_loop loop, uint64_t chunk, int64_t deadline,
                struct slice *slice)
{
    slice->calls = 0;
    slice->batch_count = 0;
    slice->ended = now();
    do {
        // A batch is one chunk on a fine clock, and as many as reach the next tick on a coarse one.
        int64_t started = slice->ended;
        uint64_t calls = 0;
        do {
            loop(chunk);
            calls += chunk;
            slice->ended = now();
        } while (slice->ended <= started);

        double ns_per_call = (double)(slice->ended - started) / calls;
        slice->calls += calls;
        if (slice->batch_count < MAX_SLICE_BATCHES)
            slice->ns_per_call[slice->batch_count++] = ns_per_call;
        // A pilot that was preempted leaves the chunk too small.
        if (calls_in_chunk(pace, ns_per_call) > 2 * chunk)
            chunk = calls_in_chunk(pace, ns_per_call);
    } while (slice->ended < deadline);
}
