// The benchmark's comparison of counters, made brief, and applied to the clock that programs read.
#define _GNU_SOURCE
#include "cpus.h"

#include "health.h"

#include <sched.h>
#include <stdlib.h>

// Both CPUs spin for at most this long.
#define PAIR_NS (500 * MICROSECOND)
#define MOVING_NS (100 * MICROSECOND)

// Empty if there is none to compare.
static cpu_set_t usable[MAX_CPUS / CPU_SETSIZE];

// The file has a list such as 2-5,8.
static void leave_out(const char *root, const char *name)
{
    char list[4096];
    read_line(list, sizeof list, "%s/sys/devices/system/cpu/%s", root, name);
    for (char *rest = list; *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
        long first = strtol(rest, &rest, 10), last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
            CPU_CLR_S(cpu, sizeof usable, usable);
    }
}

void keep_off_isolated_cpus(const char *root)
{
    if (sched_getaffinity(0, sizeof usable, usable))
        return;
    leave_out(root, "isolated");
    leave_out(root, "nohz_full");
    // The kernel refuses an empty set.
    sched_setaffinity(0, sizeof usable, usable);
}

static void compare_pair(int home, int other, struct comparison *all)
{
    struct steps steps = {0};
    struct offset offset = measure_offset(monotonic_ns, home, other, false, 0, monotonic_ns() + PAIR_NS, &steps);
    // On a busy host two threads may never run at once. One that moves gives wider bounds.
    if (!offset.exchanges)
        offset = measure_offset(monotonic_ns, home, other, true, 0, monotonic_ns() + MOVING_NS, &steps);
    if (!offset.exchanges)
        return;
    all->cpus++;
    // Only a reading that is earlier than one taken before it proves an offset, so no delay can feign one.
    if (steps.largest > all->offset_ns)
        all->offset_ns = steps.largest, all->offset_cpu = other;
    int64_t bound = llabs(offset.low) > llabs(offset.high) ? llabs(offset.low) : llabs(offset.high);
    if (bound > all->bound_ns)
        all->bound_ns = bound;
}

struct comparison compare_cpus(int most, int64_t turn)
{
    static int cpus[MAX_CPUS];
    int count = 0;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof usable, usable))
            cpus[count++] = cpu;
    struct comparison all = {0};
    int others = count - 1, pairs = others < most ? others : most;
    if (pairs < 1 || !pin_caller(cpus[0]))
        return all;
    for (int pair = 0; pair < pairs; pair++)
        compare_pair(cpus[0], cpus[1 + ((uint64_t)turn + pair * others / pairs) % others], &all);
    sched_setaffinity(0, sizeof usable, usable);
    return all;
}
