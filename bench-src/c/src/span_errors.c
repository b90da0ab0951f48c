// How far each timer's wall time strays from CLOCK_REALTIME as its last refresh grows old.
#include "spans.h"

#include <stdlib.h>
#include <unistd.h>

#define TRIES 32
#define GRACE_NS (600 * SECOND)

const struct span_age span_ages[SPAN_AGES] = {
    {0, "error_fresh_ns", "fresh"},
    {10 * MILLISECOND, "error_10ms_ns", "10 ms"},
    {100 * MILLISECOND, "error_100ms_ns", "100 ms"},
    {SECOND, "error_1s_ns", "1 s"},
    {10 * SECOND, "error_10s_ns", "10 s"},
};

// Of the tightest try, with the span's own length taken out, so that its start is in the middle.
static double wall_error(const struct span_timer *timer)
{
    int64_t tightest = INT64_MAX;
    double error = 0;
    for (int try = 0; try < TRIES; try++) {
        int64_t before = fleetclock_clock_(CLOCK_REALTIME);
        struct fleetclock_span span = timer->around(0);
        int64_t width = fleetclock_clock_(CLOCK_REALTIME) - before;
        if (width >= 0 && width < tightest) {
            tightest = width;
            error = span.start_ns - before - (width - span.duration_ns) / 2.0;
        }
    }
    return error;
}

struct child start_error_sampler(const bool runnable[MAX_BENCHMARKS], int64_t oldest_ns)
{
    struct child child = start_child(oldest_ns + GRACE_NS);
    if (child.pid)
        return child;

    struct span_errors errors[MAX_BENCHMARKS] = {{0}};
    restart_span_timers();
    int64_t refreshed = monotonic_ns();
    for (int age = 0; age < SPAN_AGES && span_ages[age].ns <= oldest_ns; age++) {
        sleep_ns(refreshed + span_ages[age].ns - monotonic_ns());
        for (int index = 0; index < catalog_size(); index++)
            if (runnable[index] && span_timer_of(catalog_at(index)))
                errors[index].ns[errors[index].ages++] = wall_error(span_timer_of(catalog_at(index)));
    }
    _exit(send_bytes(&child, errors, sizeof errors) ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool finish_error_sampler(const struct child *sampler, struct span_errors errors[MAX_BENCHMARKS])
{
    bool complete = receive_bytes(sampler, errors, MAX_BENCHMARKS * sizeof *errors);
    return !finish_child(sampler) && complete;
}
