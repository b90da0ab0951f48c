// From batches to percentiles, causes and a timeline.
#include "statistics.h"
#include "tails.h"

#include <math.h>

// Cache misses on the data page cost hundreds of nanoseconds, and an interrupt costs more than this.
#define INTERRUPT_NS 1000
// Every CPU's tick is due at one moment, but only one CPU rewrites the page.
#define NEAR_TICK_NS (50 * MICROSECOND)

const struct percentile tail_percentiles[TAIL_PERCENTILES] = {
    {0.5, "p50_ns"}, {0.9, "p90_ns"}, {0.99, "p99_ns"}, {0.999, "p99_9_ns"}, {0.9999, "p99_99_ns"},
};

static bool is_near_tick(const struct tail_batch *batches, int count, int index)
{
    const struct tail_batch *own = &batches[index], *other;
    for (other = own; other >= batches && own->at_ns - other->at_ns - other->ns < NEAR_TICK_NS; other--) {
        if (other->ticked)
            return true;
        if (other == batches)
            break;
    }
    for (other = own; other < batches + count && other->at_ns - own->at_ns - own->ns < NEAR_TICK_NS; other++)
        if (other->ticked)
            return true;
    return false;
}

static void find_causes(const struct tail_batch *batches, int count, double usual_ns, struct tail *tail)
{
    struct series updates = {0}, interrupts = {0};
    // A slow clock's own unevenness is not an interrupt.
    double interrupt_ns = fmax(INTERRUPT_NS, usual_ns / 2);
    for (int index = 0; index < count; index++) {
        double excess = batches[index].ns - usual_ns;
        tail->ticks += batches[index].ticked;
        if (excess < interrupt_ns && batches[index].ticked)
            series_add(&updates, fmax(0, excess));
        else if (excess >= interrupt_ns && is_near_tick(batches, count, index))
            series_add(&interrupts, excess);
        else if (excess >= interrupt_ns)
            tail->other_interrupts++;
    }
    tail->page_updates = updates.count;
    tail->page_update_ns = updates.count ? quantile(&updates, 0.5) : 0;
    tail->tick_interrupts = interrupts.count;
    tail->tick_interrupt_ns = interrupts.count ? quantile(&interrupts, 0.5) : 0;
    series_free(&updates);
    series_free(&interrupts);
}

// It starts half a tick before the first one, so that ticks lie in the middle of their slots.
static void draw_timeline(const struct tail_batch *batches, int count, double to_call_ns, struct tail *tail)
{
    const struct tail_batch *tick = batches;
    while (tick < batches + count - 1 && (!tick->ticked || tick->at_ns < 4.5 * tail->slot_ns))
        tick++;
    double origin = tick->ticked ? tick->at_ns - 4.5 * tail->slot_ns : 0;
    for (const struct tail_batch *batch = batches; batch < batches + count; batch++) {
        double slot = floor((batch->at_ns - origin) / tail->slot_ns);
        if (slot < 0 || slot >= TIMELINE_SLOTS)
            continue;
        tail->timeline_ns[(int)slot] = fmax(tail->timeline_ns[(int)slot], batch->ns + to_call_ns);
        tail->slot_ticked[(int)slot] |= batch->ticked;
    }
}

struct tail sum_up_tail(const struct tail_batch *batches, int count, double stopwatch_ns, int64_t tick_ns)
{
    struct tail tail = {.batches = count, .slot_ns = (double)tick_ns * TIMELINE_TICKS / TIMELINE_SLOTS};
    struct series times = {0};
    for (int index = 0; index < count; index++)
        series_add(&times, batches[index].ns);
    double usual_ns = quantile(&times, 0.5);
    double to_call_ns = fmax(0, usual_ns - stopwatch_ns) / TAIL_CALLS - usual_ns;

    for (int index = 0; index < TAIL_PERCENTILES; index++) {
        double fraction = tail_percentiles[index].fraction;
        if (count * (1 - fraction) >= 1)
            tail.percentile_ns[index] = sorted_quantile(&times, fraction) + to_call_ns;
    }
    tail.max_ns = sorted_quantile(&times, 1) + to_call_ns;
    series_free(&times);
    find_causes(batches, count, usual_ns, &tail);
    draw_timeline(batches, count, to_call_ns, &tail);
    return tail;
}
