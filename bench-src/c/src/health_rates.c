// The counter's rate by the kernel's unadjusted clock, while this CPU sleeps and while it spins.
#include "fleetclock/span.h"
#include "health.h"

#include <math.h>
#include <stdlib.h>

#define TRIES 16
#define READINGS_PER_LOOK 1000
#define READINGS_OF_A_STOPPED_CLOCK 100000000

// The counter was read between these two times.
struct sighting {
    int64_t ticks, earliest_ns, latest_ns;
};

static struct sighting sight(counter_reader read)
{
    struct sighting best = {.latest_ns = INT64_MAX};
    int64_t shown_step = INT64_MAX;
    for (int try = 0; try < TRIES || (shown_step == INT64_MAX && try < READINGS_OF_A_STOPPED_CLOCK); try++) {
        struct sighting seen = {.earliest_ns = fleetclock_clock_(CLOCK_MONOTONIC_RAW)};
        seen.ticks = read();
        seen.latest_ns = fleetclock_clock_(CLOCK_MONOTONIC_RAW);
        int64_t width = seen.latest_ns - seen.earliest_ns;
        if (width > 0 && width < shown_step) {
            shown_step = width;
            best = seen;
        }
    }
    if (shown_step == INT64_MAX)
        fail(EXIT_FAILURE, "the raw monotonic clock does not advance; check the clocksource in the kernel log");
    // A reading may be a whole step of the clock old, and no step is longer than an advance that was seen.
    best.latest_ns += shown_step;
    return best;
}

static struct rate rate_between(struct sighting first, struct sighting last)
{
    double ticks = (double)last.ticks - first.ticks, shortest = last.earliest_ns - first.latest_ns;
    return (struct rate){
        .low = (ticks - 1) * SECOND / (last.latest_ns - first.earliest_ns),
        .high = (ticks + 1) * SECOND / fmax(1, shortest),
    };
}

void note_step(struct steps *steps, int64_t earlier, int64_t later)
{
    steps->readings++;
    if (later >= earlier)
        return;
    steps->backward++;
    if (earlier - later > steps->largest)
        steps->largest = earlier - later;
}

struct rates measure_rates(counter_reader read, int64_t window_ns, struct steps *steps)
{
    struct sighting first = sight(read);
    sleep_ns(window_ns);
    struct sighting middle = sight(read);
    note_step(steps, first.ticks, middle.ticks);

    // The coarse clock leaves a fragile clocksource alone.
    int64_t previous = middle.ticks, deadline = fleetclock_clock_(CLOCK_MONOTONIC_COARSE) + window_ns;
    while (fleetclock_clock_(CLOCK_MONOTONIC_COARSE) < deadline) {
        for (int reading = 0; reading < READINGS_PER_LOOK; reading++) {
            int64_t ticks = read();
            note_step(steps, previous, ticks);
            previous = ticks;
        }
    }
    struct sighting last = sight(read);
    return (struct rates){rate_between(first, middle), rate_between(middle, last), rate_between(first, last)};
}
