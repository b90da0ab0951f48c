#include "resolution.h"

#include "statistics.h"

#include <time.h>

#define SPIN_LIMIT_NS (120 * MILLISECOND)
#define FEWEST_STEPS 7
#define MOST_STEPS 200

static double claimed_ns(const struct benchmark *clock)
{
    struct timespec claim;
    if (clock->clock_id == NO_CLOCK_ID)
        return clock->unit_ns;
    return clock_getres(clock->clock_id, &claim) ? 0 : claim.tv_sec * SECOND + claim.tv_nsec;
}

static bool is_too_slow_to_spin_on(const struct tracker *tracker)
{
    return tracker->found.claimed_ns > SPIN_LIMIT_NS;
}

// The difference between two consecutive readings that differ, or 0 at the deadline.
static int64_t next_step(const struct benchmark *clock, int64_t deadline)
{
    int64_t first = clock->read();
    for (unsigned readings = 1;; readings++) {
        int64_t step = clock->read() - first;
        if (step || (readings % 1024 == 0 && monotonic_ns() > deadline))
            return step;
    }
}

static void spin_on(struct tracker *tracker)
{
    struct series steps = {0}, periods = {0};
    int64_t started = monotonic_ns(), now = started;
    while (steps.count < MOST_STEPS && now - started < (steps.count < FEWEST_STEPS ? SPIN_LIMIT_NS : MILLISECOND)) {
        int64_t step = next_step(tracker->clock, started + SPIN_LIMIT_NS), previous = now;
        now = monotonic_ns();
        if (step <= 0)
            continue;
        if (steps.count)
            series_add(&periods, now - previous);
        series_add(&steps, step);
    }
    // The lower quartile: preemption stretches some steps, and some CPUs add 1 to a counter that has not moved.
    if (steps.count) {
        quantile(&steps, 0);
        tracker->step = steps.values[steps.count / 4];
    }
    if (periods.count && (tracker->clock->traits & COARSE))
        tracker->found.period_ns = quantile(&periods, 0.5);
    series_free(&steps);
    series_free(&periods);
}

struct tracker start_tracking(const struct benchmark *clock)
{
    struct tracker tracker = {.clock = clock, .found.claimed_ns = claimed_ns(clock)};
    if (!is_too_slow_to_spin_on(&tracker))
        spin_on(&tracker);
    tracker.started = monotonic_ns();
    tracker.first_reading = tracker.last_reading = clock->read();
    return tracker;
}

void continue_tracking(struct tracker *tracker)
{
    int64_t reading = tracker->clock->read(), step = reading - tracker->last_reading;
    if (is_too_slow_to_spin_on(tracker) && step > 0 && (!tracker->step || step < tracker->step))
        tracker->step = step;
    tracker->last_reading = reading;
}

struct resolution finish_tracking(struct tracker *tracker)
{
    continue_tracking(tracker);
    // Rounds longer than the clock's step can hide it, so look closely until a single step is seen.
    int64_t deadline = monotonic_ns() + tracker->found.claimed_ns + SPIN_LIMIT_NS;
    while (is_too_slow_to_spin_on(tracker) && (!tracker->step || tracker->step > tracker->found.claimed_ns) &&
           monotonic_ns() < deadline) {
        sleep_ns(10 * MILLISECOND);
        continue_tracking(tracker);
    }

    int64_t advance = tracker->last_reading - tracker->first_reading;
    if (!(tracker->clock->traits & COUNTER))
        tracker->found.observed_ns = tracker->step;
    else if (advance > 0)
        tracker->found.observed_ns = tracker->step * (monotonic_ns() - tracker->started) / advance;
    return tracker->found;
}
