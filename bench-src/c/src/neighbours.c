#include "neighbours.h"

#include "child.h"
#include "fleetclock/span.h"
#include "statistics.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define SLICE_NS (4 * MILLISECOND)
#define FEWEST_TURNS 5
#define NEIGHBOUR_CALLS 16
#define START_LIMIT_NS (20 * SECOND)
// If the victim is stopped, the neighbours stop reading this long after they should have been told to.
#define OVERRUN_NS (50 * MILLISECOND)

struct shared {
    int64_t read_until; // by the coarse clock, which leaves the clocksource alone
    int started;
    struct __attribute__((aligned(128))) {
        uint64_t calls;
    } neighbours[];
};

static int64_t coarse_ns(void)
{
    return fleetclock_clock_(CLOCK_MONOTONIC_COARSE);
}

static pid_t start_neighbour(const struct benchmark *benchmark, struct shared *shared, int number, int cpu)
{
    pid_t pid = fork_bound();
    if (pid)
        return pid;
    pin_caller(cpu);
    __atomic_add_fetch(&shared->started, 1, __ATOMIC_RELEASE);
    for (uint64_t calls = 0;;) {
        int64_t until = __atomic_load_n(&shared->read_until, __ATOMIC_RELAXED);
        if (until && coarse_ns() < until) {
            benchmark->loop(NEIGHBOUR_CALLS);
            __atomic_store_n(&shared->neighbours[number].calls, calls += NEIGHBOUR_CALLS, __ATOMIC_RELAXED);
        }
    }
}

// Returns how long the turn took.
static int64_t take_turn(const struct benchmark *benchmark, const struct team *team, struct shared *shared, bool noisy,
                         struct series *costs)
{
    sleep_ns(team->rest_ns ? SLICE_NS + team->pace.tick_ns : 0);
    uint64_t chunk = size_chunk(monotonic_ns, team->pace, benchmark->loop);
    int64_t started = wait_for_step(monotonic_ns);
    __atomic_store_n(&shared->read_until, noisy ? coarse_ns() + SLICE_NS + OVERRUN_NS : 0, __ATOMIC_RELAXED);
    struct slice slice;
    time_slice(monotonic_ns, team->pace, benchmark->loop, chunk, started + SLICE_NS, &slice);
    __atomic_store_n(&shared->read_until, 0, __ATOMIC_RELAXED);
    for (int batch = 0; batch < slice.batch_count; batch++)
        series_add(costs, slice.ns_per_call[batch]);
    return slice.ended - started;
}

struct neighbours measure_neighbours(const struct benchmark *benchmark, const struct team *team, int64_t window_ns)
{
    struct neighbours found = {.count = team->workers - 1};
    struct shared *shared;
    size_t size = sizeof *shared + found.count * sizeof *shared->neighbours;
    shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        fail(EXIT_FAILURE, "out of memory for %d neighbours; lower --max-workers", found.count);

    pid_t *pids = allocate(found.count, sizeof *pids);
    for (int number = 0; number < found.count; number++)
        pids[number] = start_neighbour(benchmark, shared, number, team->cpus[number + 1]);
    pin_caller(team->cpus[0]);
    for (int64_t limit = coarse_ns() + START_LIMIT_NS;
         __atomic_load_n(&shared->started, __ATOMIC_ACQUIRE) < found.count;)
        if (sleep_ns(MILLISECOND), coarse_ns() > limit)
            fail(EXIT_FAILURE, "a neighbour was killed or got no CPU; try --max-workers 1");

    struct series quiet = {0}, noisy = {0};
    int64_t noisy_for = 0, deadline = monotonic_ns() + window_ns;
    for (int turn = 0; turn < FEWEST_TURNS || monotonic_ns() < deadline; turn++) {
        take_turn(benchmark, team, shared, false, &quiet);
        noisy_for += take_turn(benchmark, team, shared, true, &noisy);
    }
    for (int number = 0; number < found.count; number++)
        kill(pids[number], SIGKILL);
    for (int number = 0; number < found.count; number++) {
        waitpid(pids[number], NULL, 0);
        found.calls_per_second += (double)shared->neighbours[number].calls * SECOND / noisy_for;
    }
    found.quiet_ns = quantile(&quiet, 0.5);
    found.noisy_ns = quantile(&noisy, 0.5);
    series_free(&quiet);
    series_free(&noisy);
    free(pids);
    munmap(shared, size);
    return found;
}
