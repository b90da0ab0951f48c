// What a span adds to real work, and how truly it times a short piece of it.
#include "spans.h"
#include "statistics.h"

#include <math.h>

#define LOAD_NS 1000
#define SHORT_LOAD_NS 100
#define BATCH_SPANS 100
#define FEWEST_BATCHES 9
#define PILOT_STEPS 200

// One unbroken chain, so that no load overlaps the next.
static void loop_bare(uint64_t loads, uint64_t steps)
{
    for (uint64_t value = 3; loads; loads--)
        value = run_load(value, steps);
}

static double ns_for_each(void (*loop)(uint64_t, uint64_t), uint64_t steps)
{
    int64_t started = monotonic_ns();
    loop(BATCH_SPANS, steps);
    return (double)(monotonic_ns() - started) / BATCH_SPANS;
}

// A mean, because a counter may move in steps of 10 to 40 ns.
static double mean_reading(const struct span_timer *timer, uint64_t steps)
{
    double total = 0;
    for (int span = 0; span < BATCH_SPANS; span++) {
        // Waits for the last load, which would else run on inside an unordered span and make up for this one's loss.
        fleetclock_ticks();
        total += timer->around(steps).duration_ns;
    }
    return total / BATCH_SPANS;
}

static double take_median(struct series *series)
{
    double median = quantile(series, 0.5);
    series_free(series);
    return median;
}

struct span_load measure_span_load(const struct span_timer *timer, int64_t window_ns)
{
    struct series pilots = {0}, loads = {0}, overheads = {0}, shorts = {0}, readings = {0};
    while (pilots.count < FEWEST_BATCHES)
        series_add(&pilots, ns_for_each(loop_bare, PILOT_STEPS) / PILOT_STEPS);
    double step_ns = take_median(&pilots);
    if (step_ns <= 0)
        return (struct span_load){0};

    uint64_t steps = ceil(LOAD_NS / step_ns), short_steps = ceil(SHORT_LOAD_NS / step_ns);
    for (int64_t deadline = monotonic_ns() + window_ns; loads.count < FEWEST_BATCHES || monotonic_ns() < deadline;) {
        double bare = ns_for_each(loop_bare, steps);
        series_add(&loads, bare);
        series_add(&overheads, ns_for_each(timer->loop_around, steps) - bare);
        series_add(&shorts, bare * short_steps / steps);
        series_add(&readings, mean_reading(timer, short_steps));
    }
    return (struct span_load){take_median(&loads), take_median(&overheads), take_median(&shorts),
                              take_median(&readings)};
}
