#include "tails.h"

#include "fleetclock/span.h"
#include "host.h"
#include "statistics.h"

#include <stdlib.h>
#include <sys/mman.h>

#define SHORTEST_BATCH_NS 300
#define BURST_NS (5 * MILLISECOND)
#define WARM_UP_BATCHES 8
#define STOPWATCH_TRIES 101

static int64_t kernel_tick_ns(void)
{
    struct timespec tick;
    return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) || tick.tv_nsec <= 0 ? 10 * MILLISECOND : tick.tv_nsec;
}

static double stopwatch_ticks(void)
{
    struct series tries = {0};
    while (tries.count < STOPWATCH_TRIES) {
        int64_t started = fleetclock_ticks();
        series_add(&tries, fleetclock_ticks() - started);
    }
    double median = quantile(&tries, 0.5);
    series_free(&tries);
    return median;
}

// Times are in counter ticks here: that stopwatch does not touch the data page. The coarse clock does, and so shows
// each update, but it is read between batches.
static int run_burst(const struct benchmark *benchmark, int64_t origin, int64_t deadline, struct tail_batch *batches,
                     int room)
{
    benchmark->loop(WARM_UP_BATCHES * TAIL_CALLS);
    int count = 0;
    for (int64_t coarse = fleetclock_clock_(CLOCK_MONOTONIC_COARSE); count < room && coarse < deadline;) {
        int64_t started = fleetclock_ticks();
        benchmark->loop(TAIL_CALLS);
        int64_t ended = fleetclock_ticks(), earlier = coarse;
        coarse = fleetclock_clock_(CLOCK_MONOTONIC_COARSE);
        batches[count++] = (struct tail_batch){started - origin, ended - started, coarse != earlier};
    }
    return count;
}

struct tail measure_tail(const struct benchmark *benchmark, int64_t window_ns, bool gentle)
{
    int room = window_ns / SHORTEST_BATCH_NS, count = 0;
    // Populated, so that no page fault of ours looks like an interrupt.
    struct tail_batch *batches =
        mmap(NULL, room * sizeof *batches, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (batches == MAP_FAILED)
        fail(EXIT_FAILURE, "out of memory for the tails; try a shorter --profile");

    struct fleetclock_instant_ first = fleetclock_compare_(CLOCK_MONOTONIC);
    int64_t now = fleetclock_clock_(CLOCK_MONOTONIC_COARSE), deadline = now + window_ns;
    for (; now < deadline && count < room; now = fleetclock_clock_(CLOCK_MONOTONIC_COARSE)) {
        count += run_burst(benchmark, first.ticks, gentle ? now + BURST_NS : deadline, batches + count, room - count);
        sleep_ns(gentle ? BURST_NS + kernel_tick_ns() : 0);
    }
    struct fleetclock_instant_ last = fleetclock_compare_(CLOCK_MONOTONIC);

    struct tail tail = {0};
    if (count && last.ticks > first.ticks) {
        double ns_per_tick = (double)(last.ns - first.ns) / (last.ticks - first.ticks), origin = batches->at_ns;
        for (struct tail_batch *batch = batches; batch < batches + count; batch++) {
            batch->at_ns = (batch->at_ns - origin) * ns_per_tick;
            batch->ns *= ns_per_tick;
        }
        tail = sum_up_tail(batches, count, stopwatch_ticks() * ns_per_tick, kernel_tick_ns());
    }
    munmap(batches, room * sizeof *batches);
    return tail;
}

// The kernel's form: 1,4-7.
static bool cpu_list_has(const char *root, const char *file, int cpu)
{
    char line[4096];
    read_line(line, sizeof line, "%s/sys/devices/system/cpu/%s", root, file);
    for (char *range = strtok(line, ","); range; range = strtok(NULL, ",")) {
        int first, last, numbers = sscanf(range, "%d-%d", &first, &last);
        if (numbers > 0 && cpu >= first && cpu <= (numbers == 2 ? last : first))
            return true;
    }
    return false;
}

struct tail_conditions settle_for_tails(const char *root, const struct host *host)
{
    int cpu = host->cpus[host->cpu_count - 1].id;
    for (const struct cpu *other = host->cpus; other < host->cpus + host->cpu_count; other++)
        if (cpu_list_has(root, "isolated", other->id))
            cpu = other->id;
    struct tail_conditions conditions = {
        .cpu = cpu,
        .hz = (SECOND + kernel_tick_ns() / 2) / kernel_tick_ns(),
        .pinned = pin_caller(cpu),
        .isolated = cpu_list_has(root, "isolated", cpu),
        .nohz_full = cpu_list_has(root, "nohz_full", cpu),
    };
    read_line(conditions.governor, sizeof conditions.governor,
              "%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", root, cpu);
    return conditions;
}
