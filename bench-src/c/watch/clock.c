// Reading the clocks, and what that costs.
#include "batch.h"
#include "rules.h"
#include "statistics.h"
#include "watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A batch is sized by time, so that a slow source, for which all CPUs queue, is read fewer times.
enum { BATCHES = 5, ATTEMPTS = 100 };
// Two ticks of the coarsest source.
#define ONE_INSTANT_NS (20 * MILLISECOND)

static int64_t read_clock(clockid_t id)
{
    struct timespec now;
    if (clock_gettime(id, &now))
        fail(EXIT_FAILURE, "cannot read clock %d: %s", (int)id, strerror(errno));
    return now.tv_sec * SECOND + now.tv_nsec;
}

struct instant read_clocks(void)
{
    struct instant now;
    // A pause between two of the readings would look like a step.
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        now.since_boot = read_clock(CLOCK_BOOTTIME);
        now.wall = read_clock(CLOCK_REALTIME);
        now.awake = read_clock(CLOCK_MONOTONIC);
        if (read_clock(CLOCK_BOOTTIME) - now.since_boot <= ONE_INSTANT_NS)
            break;
    }
    return now;
}

static const struct benchmark *call_named(const char *name)
{
    const struct benchmark *call = clock_benchmarks;
    while (strcmp(call->name, name))
        call++;
    return call;
}

bool coarse_clock_enters_kernel(void)
{
    return prove_path(call_named("clock_gettime_realtime_coarse")) == PATH_SYSCALL;
}

struct comparison compare_clocks(const struct host *host, int most, int64_t turn)
{
    // A slow source is one device, which all CPUs read.
    return is_one_of(host->current, SLOW_SOURCES) ? (struct comparison){0} : compare_cpus(most, turn);
}

struct cost measure_cost(void)
{
    const struct benchmark *call = call_named("gettimeofday");
    struct pace pace = choose_pace(monotonic_ns);
    uint64_t chunk = size_chunk(monotonic_ns, pace, call->loop);
    struct series costs = {0};
    if (pace.tick_ns)
        wait_for_step(monotonic_ns);
    for (int batch = 0; batch < BATCHES; batch++) {
        struct slice slice;
        time_slice(monotonic_ns, pace, call->loop, chunk, 0, &slice);
        series_add(&costs, slice.ns_per_call[0]);
    }
    struct cost cost = {.seconds = quantile(&costs, 0.5) / SECOND, .path = prove_path(call)};
    series_free(&costs);
    return cost;
}
