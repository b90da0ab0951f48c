// From bounds to a verdict. A fault is only what lies outside its limit even at the kindest end of its bound.
#include "health.h"

#include "fleetclock/span.h"

#include <math.h>

// The most that the kernel's NTP discipline can correct.
#define VARIATION_PPM 500
#define CLOSE_OFFSET_NS (10 * MICROSECOND)
// Only a busy host uses these up.
#define PAIR_LIMIT_NS (250 * MILLISECOND)
#define ALL_PAIRS_LIMIT_NS (2 * SECOND)

static double middle(struct rate rate)
{
    return (rate.low + rate.high) / 2;
}

static double half_width(struct rate rate)
{
    return fabs(rate.high - rate.low) / 2;
}

static unsigned judge_rates(struct rates rates, struct health *health)
{
    health->hz = middle(rates.overall);
    // Not a counter at all, if it is slower than any clock crystal.
    if (rates.overall.high < 1000)
        return WRONG_RATE;
    double declared_hz = health->declared.hz ? health->declared.hz : health->hz;
    health->drift_ppm = 1e6 * (health->hz / declared_hz - 1);
    health->drift_bound_ppm = 1e6 * half_width(rates.overall) / declared_hz;
    health->idle_busy_ppm = 1e6 * (middle(rates.idle) - middle(rates.busy)) / health->hz;
    health->idle_busy_bound_ppm = 1e6 * (half_width(rates.idle) + half_width(rates.busy)) / health->hz;
    return (fabs(health->drift_ppm) - health->drift_bound_ppm > health->declared.tolerance_ppm ? WRONG_RATE : 0) |
           (fabs(health->idle_busy_ppm) - health->idle_busy_bound_ppm > VARIATION_PPM ? RATE_VARIES : 0);
}

static void check_rates(counter_reader read, int64_t window_ns, struct steps *steps, struct health *health)
{
    // A paused or migrated guest spoils one measurement, so a fault must show twice.
    unsigned faults = judge_rates(measure_rates(read, window_ns, steps), health);
    if (faults) {
        unsigned again = judge_rates(measure_rates(read, window_ns, steps), health);
        health->faults |= faults & again;
        health->doubt = "its rate was wrong in one of two measurements";
    } else if (health->idle_busy_bound_ppm > VARIATION_PPM) {
        health->doubt = "the kernel's clock is too coarse or too slow to judge its rate";
    }
}

static void check_offsets(counter_reader read, const struct host *host, bool alone, double ns_per_tick,
                          struct steps *steps, struct health *health)
{
    // Each CPU against the first alone, so that the time grows in line with their number.
    int64_t end = fleetclock_clock_(CLOCK_MONOTONIC_COARSE) + ALL_PAIRS_LIMIT_NS + host->cpu_count * MILLISECOND;
    for (const struct cpu *cpu = host->cpus + 1; cpu < host->cpus + host->cpu_count; cpu++) {
        int64_t now = fleetclock_clock_(CLOCK_MONOTONIC_COARSE);
        if (now > end)
            break;
        struct offset offset = measure_offset(read, host->cpus->id, cpu->id, alone, CLOSE_OFFSET_NS / ns_per_tick,
                                              now + PAIR_LIMIT_NS, steps);
        if (!offset.exchanges)
            continue;
        health->cpus_checked++;
        health->offset_low_ns = fmin(health->offset_low_ns, fmin(offset.low, offset.high) * ns_per_tick);
        health->offset_high_ns = fmax(health->offset_high_ns, fmax(offset.low, offset.high) * ns_per_tick);
        // Bounds that cross are those of a counter that jumps, which the backward steps show.
        double proved = offset.low > offset.high ? 0 : offset.low > 0 ? offset.low : fmin(0, offset.high);
        if (fabs(proved * ns_per_tick) > fabs(health->offset_ns)) {
            health->offset_ns = proved * ns_per_tick;
            health->offset_cpu = cpu->id;
            health->faults |= OFFSET;
        }
    }
    if (health->cpus_checked < host->cpu_count)
        health->doubt = "not every CPU could be reached in time";
    else if (fmax(-health->offset_low_ns, health->offset_high_ns) > CLOSE_OFFSET_NS)
        health->doubt = alone ? "one worker alone cannot compare the CPUs closely"
                              : "the host was too busy for the CPUs to be compared closely";
}

struct health check_health(counter_reader read, struct declaration declared, const struct host *host, int workers,
                           int64_t window_ns)
{
    struct health health = {.checked = true, .declared = declared, .cpus_checked = 1};
    struct steps steps = {0};
    bool pinned = pin_caller(host->cpus->id);
    check_rates(read, window_ns, &steps, &health);
    double ns_per_tick = health.hz > 1000 ? SECOND / health.hz : declared.hz ? SECOND / declared.hz : 1;
    if (pinned)
        check_offsets(read, host, workers < 2, ns_per_tick, &steps, &health);
    else
        health.doubt = "no thread could be pinned to a CPU";
    health.readings = steps.readings;
    health.backward_steps = steps.backward;
    health.largest_backward_ns = steps.largest * ns_per_tick;
    health.faults |= steps.backward ? BACKWARD_STEPS : 0;
    return health;
}

const char *health_verdict(const struct health *health)
{
    return health->faults ? "faulty" : health->doubt ? "inconclusive" : "sound";
}

void describe_health(const struct health *health, char *text, size_t size)
{
    *text = '\0';
    if (health->faults & OFFSET)
        add_sentence(text, size, "CPU %d's counter is at least %.0f ns %s the first CPU's.", health->offset_cpu,
                     fabs(health->offset_ns), health->offset_ns > 0 ? "ahead of" : "behind");
    if (health->faults & BACKWARD_STEPS)
        add_sentence(text, size, "The counter went back in %lld of %lld readings, by up to %.0f ns.",
                     (long long)health->backward_steps, (long long)health->readings, health->largest_backward_ns);
    if (health->faults & WRONG_RATE)
        add_sentence(text, size, "The counter runs at %.3f MHz, where %.3f MHz is declared.", health->hz / 1e6,
                     health->declared.hz / 1e6);
    if (health->faults & RATE_VARIES)
        add_sentence(text, size, "The counter runs %.0f ppm %s when the CPU is idle than when it is busy.",
                     fabs(health->idle_busy_ppm), health->idle_busy_ppm > 0 ? "faster" : "slower");
    if (health->faults)
        return;
    if (health->doubt)
        add_sentence(text, size, "The counter showed no fault, but %s.", health->doubt);
    else
        add_sentence(text, size, "The counter runs steadily at %.3f MHz, and never went back.", health->hz / 1e6);
    if (health->cpus_checked > 1)
        add_sentence(text, size, "%d CPUs agree to within %.0f ns.", health->cpus_checked,
                     health->offset_high_ns - health->offset_low_ns);
}
