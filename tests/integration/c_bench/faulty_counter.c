// The program's health check, on a counter with the fault that FAULT names. Prints what `--counter --json` does.
#define _GNU_SOURCE
#include "results.h"

#include <sched.h>
#include <stdlib.h>

#ifndef DEFAULT_FAULT
#define DEFAULT_FAULT "none"
#endif

static int64_t origin, offset_ticks;
static int last_cpu;

static int64_t sound(void)
{
    return fleetclock_ticks() - origin;
}

static int64_t ahead(void)
{
    return sound() + (sched_getcpu() == last_cpu ? offset_ticks : 0);
}

static int64_t behind(void)
{
    return sound() - (sched_getcpu() == last_cpu ? offset_ticks : 0);
}

// One early reading in the whole run.
static int64_t glitch(void)
{
    static _Thread_local int64_t previous;
    static int readings;
    return previous = __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED) == 500 ? previous - 1 : sound();
}

static int64_t fast(void)
{
    return sound() * 102 / 100;
}

static int64_t stopped(void)
{
    return 1;
}

// Loses a tenth of every long pause between readings, as a counter that slows in deep sleep states does.
static int64_t drowsy(void)
{
    static int64_t previous, lost;
    int64_t ticks = sound();
    if (ticks - previous > 1000 * offset_ticks)
        lost += (ticks - previous) / 10;
    previous = ticks;
    return ticks - lost;
}

int main(void)
{
    const struct {
        const char *name;
        counter_reader read;
    } faults[] = {{"none", sound}, {"ahead", ahead},     {"behind", behind}, {"glitch", glitch},
                  {"fast", fast},  {"stopped", stopped}, {"drowsy", drowsy}};
    const char *fault = getenv("FAULT") ? getenv("FAULT") : DEFAULT_FAULT;
    struct results results = {.host = inspect_this_host()};
    origin = fleetclock_ticks();
    last_cpu = results.host.cpus[results.host.cpu_count - 1].id;

    // Measured, since not every machine declares a frequency.
    struct rate rate = measure_rates(sound, 10 * MILLISECOND, &(struct steps){0}).overall;
    struct declaration declared = {.hz = (rate.low + rate.high) / 2, .by = "cpu", .tolerance_ppm = 10000};
    offset_ticks = declared.hz * 50e-6;
    for (size_t index = 0; index < COUNT(faults); index++)
        if (!strcmp(faults[index].name, fault))
            // The drowsy counter keeps state, so only one thread may read it.
            results.health = check_health(faults[index].read, declared, &results.host,
                                          faults[index].read == drowsy ? 1 : 2, 100 * MILLISECOND);
    print_json(&results);
    free_results(&results);
    return 0;
}
