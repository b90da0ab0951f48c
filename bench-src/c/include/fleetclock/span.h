// Span timers on the CPU's counter: a wall-clock start, and a duration that is never negative.
// One file for C99 or C++11 with gcc or clang, on x86-64 or arm64 Linux. Part of fleetclock, and under its licence.
//
//     struct fleetclock_timer timer;
//     if (!fleetclock_init(&timer))
//         fprintf(stderr, "spans use clock_gettime: %s\n", timer.fallback_reason);
//
//     struct fleetclock_mark mark = fleetclock_start(&timer);
//     work();
//     struct fleetclock_span span = fleetclock_end(&timer, mark);
//
//     fleetclock_refresh(&timer); // about once a second, when there is time
//
// Threads: there is no lock and no global state. Any number may start and end spans on one timer while none refreshes
// it. Otherwise give each thread a copy to refresh. A mark may be ended on any thread, with any copy, after any
// refresh.
//
// Only a refresh notices a step of the wall clock, a change in NTP's slewing, a suspend, a migration, or that the
// kernel has given up on the counter. A late refresh costs accuracy, but nothing overflows for decades.
#ifndef FLEETCLOCK_SPAN_H
#define FLEETCLOCK_SPAN_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#ifndef CLOCK_MONOTONIC
#error "fleetclock/span.h needs POSIX clocks: compile with -D_POSIX_C_SOURCE=200809L or a GNU dialect"
#endif

#define FLEETCLOCK_INLINE __attribute__((always_inline, unused)) static inline
#define FLEETCLOCK_USUALLY(condition) __builtin_expect(!!(condition), 1)

struct fleetclock_span {
    int64_t start_ns; // since the Unix epoch
    int64_t duration_ns;
};

// The members of these three are private, apart from fallback_reason, and so are names that end in an underscore.
struct fleetclock_mark {
    int64_t reading; // of the counter if `counted`, else of CLOCK_MONOTONIC
    int64_t wall_ns; // 0 where it follows from the reading
    bool counted;
};

struct fleetclock_instant_ {
    int64_t ticks, ns;
};

struct fleetclock_timer {
    bool counting;
    struct fleetclock_instant_ base; // by CLOCK_REALTIME
    int64_t period;                  // of a tick, in units of 2^-32 ns
    double ticks_per_ns;
    struct fleetclock_instant_ anchor; // by CLOCK_MONOTONIC, which is slewed like the wall clock but never stepped
    double doubted_rate;
    const char *fallback_reason; // NULL while the counter is in use
};

// The counter. An ordered read waits until the instructions before it have finished.

#if defined(__x86_64__)
#define FLEETCLOCK_SOURCE_ "tsc"
#define FLEETCLOCK_FENCE_ "lfence"
FLEETCLOCK_INLINE int64_t fleetclock_ticks_unordered(void)
{
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (int64_t)(high << 32 | low);
}
#elif defined(__aarch64__)
#define FLEETCLOCK_SOURCE_ "arch_sys_counter"
#define FLEETCLOCK_FENCE_ "isb"
FLEETCLOCK_INLINE int64_t fleetclock_ticks_unordered(void)
{
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
}
#else
#error "fleetclock/span.h supports x86-64 and arm64"
#endif

FLEETCLOCK_INLINE int64_t fleetclock_ticks(void)
{
    __asm__ volatile(FLEETCLOCK_FENCE_ : : : "memory");
    return fleetclock_ticks_unordered();
}

// Calibration.

FLEETCLOCK_INLINE int64_t fleetclock_clock_(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) ? 0 : now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// The mean of the tightest of several tries: an interrupted one is wide, and some counters move in steps of 10 ns.
static inline struct fleetclock_instant_ fleetclock_compare_(clockid_t clock)
{
    enum { TRIES = 32 };
    struct fleetclock_instant_ tries[TRIES], sum = {0, 0};
    int64_t widths[TRIES], count = 0;
    int best = 0;
    for (int index = 0; index < TRIES; index++) {
        int64_t before = fleetclock_ticks();
        tries[index].ns = fleetclock_clock_(clock);
        int64_t width = fleetclock_ticks() - before;
        tries[index].ticks = before + width / 2;
        widths[index] = width < 0 ? -width : width;
        best = widths[index] < widths[best] ? index : best;
    }
    for (int index = 0; index < TRIES; index++) {
        if (widths[index] > widths[best] + widths[best] / 4 + 1)
            continue;
        sum.ticks += tries[index].ticks - tries[best].ticks;
        sum.ns += tries[index].ns - tries[best].ns;
        count++;
    }
    // Kept on the line between the two, which a division of each would miss by up to a tick.
    int64_t ticks = sum.ticks / count;
    tries[best].ticks += ticks;
    tries[best].ns += ticks ? (int64_t)((double)sum.ns * (double)ticks / (double)sum.ticks) : 0;
    return tries[best];
}

// A process that was restored from a checkpoint, perhaps on another machine, gets a time namespace with an offset.
// One with none, such as Docker makes for each container, has the host's own clocks.
static inline bool fleetclock_has_offset_(void)
{
    struct stat ours;
    // The first namespace has a fixed inode.
    if (stat("/proc/self/ns/time", &ours) || ours.st_ino == 0xEFFFFFFAu)
        return false;
    long seconds = 1, nanoseconds = 0;
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    bool known = file && fscanf(file, "%*s %ld %ld", &seconds, &nanoseconds) == 2; // of CLOCK_MONOTONIC
    if (file)
        fclose(file);
    return !known || seconds || nanoseconds;
}

// NULL if the kernel itself keeps time by the counter, which means that it checks the counter too.
static inline const char *fleetclock_obstacle_(void)
{
    char name[64] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    bool known = file && fgets(name, sizeof name, file);
    if (file)
        fclose(file);
    if (!known)
        return "the kernel's clocksource cannot be read";
    if (strcmp(name, FLEETCLOCK_SOURCE_ "\n"))
        return "the kernel's clocksource is not " FLEETCLOCK_SOURCE_;
    return fleetclock_has_offset_() ? "the process is in a time namespace with an offset" : NULL;
}

static inline bool fleetclock_fall_back_(struct fleetclock_timer *timer, const char *reason)
{
    timer->fallback_reason = reason;
    return timer->counting = !reason;
}

static inline double fleetclock_rate_since_anchor_(struct fleetclock_timer *timer)
{
    struct fleetclock_instant_ then = timer->anchor, now = fleetclock_compare_(CLOCK_MONOTONIC);
    timer->anchor = now;
    double rate = now.ns > then.ns ? (double)(now.ticks - then.ticks) / (double)(now.ns - then.ns) : 0;
    return rate > 1.0 / 1024 && rate < 1e3 ? rate : 0;
}

static inline void fleetclock_set_rate_(struct fleetclock_timer *timer, double ticks_per_ns)
{
    timer->ticks_per_ns = ticks_per_ns;
    timer->period = (int64_t)(4294967296.0 / ticks_per_ns + 0.5);
}

static inline bool fleetclock_rates_agree_(double one, double other)
{
    return one > other * 0.999 && one < other * 1.001;
}

// Sleeps for that long. A shorter calibration is less exact until the first refresh that comes 100 ms or more later.
static inline bool fleetclock_init_for(struct fleetclock_timer *timer, int64_t calibration_ns)
{
    memset(timer, 0, sizeof *timer);
    if (!fleetclock_fall_back_(timer, fleetclock_obstacle_()))
        return false;
    timer->anchor = fleetclock_compare_(CLOCK_MONOTONIC);
    struct timespec left = {calibration_ns / 1000000000, calibration_ns % 1000000000};
    while (nanosleep(&left, &left) && errno == EINTR) {
    }
    double rate = fleetclock_rate_since_anchor_(timer);
    if (rate <= 0)
        return fleetclock_fall_back_(timer, "the counter does not advance with the clock");
    fleetclock_set_rate_(timer, rate);
    timer->base = fleetclock_compare_(CLOCK_REALTIME);
    return true;
}

// Sleeps for 20 ms. False if the timer falls back to clock_gettime: it then works all the same, at the usual cost.
static inline bool fleetclock_init(struct fleetclock_timer *timer)
{
    return fleetclock_init_for(timer, 20000000);
}

// Makes a few system calls, and never sleeps. False if the timer has fallen back, which lasts until the next init.
static inline bool fleetclock_refresh(struct fleetclock_timer *timer)
{
    if (!timer->counting || !fleetclock_fall_back_(timer, fleetclock_obstacle_()))
        return false;
    if (fleetclock_clock_(CLOCK_MONOTONIC) - timer->anchor.ns >= 100000000) {
        // A suspend spoils one interval, so a rate that is far from the last counts only when it is seen twice.
        double rate = fleetclock_rate_since_anchor_(timer);
        if (fleetclock_rates_agree_(rate, timer->ticks_per_ns) || fleetclock_rates_agree_(rate, timer->doubted_rate))
            fleetclock_set_rate_(timer, rate);
        timer->doubted_rate = rate;
    }
    timer->base = fleetclock_compare_(CLOCK_REALTIME);
    return true;
}

// Spans.

FLEETCLOCK_INLINE int64_t fleetclock_to_ns_(const struct fleetclock_timer *timer, int64_t ticks)
{
    return (int64_t)(__extension__((__int128)ticks * timer->period) >> 32);
}

FLEETCLOCK_INLINE struct fleetclock_mark fleetclock_mark_(int64_t wall_ns, int64_t reading, bool counted)
{
    struct fleetclock_mark mark = {reading, wall_ns, counted};
    return mark;
}

FLEETCLOCK_INLINE struct fleetclock_mark fleetclock_start_slowly_(void)
{
    int64_t wall_ns = fleetclock_clock_(CLOCK_REALTIME);
    return fleetclock_mark_(wall_ns, fleetclock_clock_(CLOCK_MONOTONIC), false);
}

FLEETCLOCK_INLINE struct fleetclock_span fleetclock_span_(int64_t start_ns, int64_t duration_ns)
{
    struct fleetclock_span span = {start_ns, duration_ns < 0 ? 0 : duration_ns};
    return span;
}

FLEETCLOCK_INLINE struct fleetclock_span fleetclock_end_(const struct fleetclock_timer *timer,
                                                         struct fleetclock_mark mark, bool ordered)
{
    if (!FLEETCLOCK_USUALLY(mark.counted))
        return fleetclock_span_(mark.wall_ns, fleetclock_clock_(CLOCK_MONOTONIC) - mark.reading);
    // All arithmetic comes after the second read, so that none of it is inside the span.
    int64_t ticks = (ordered ? fleetclock_ticks() : fleetclock_ticks_unordered()) - mark.reading;
    int64_t start_ns =
        mark.wall_ns ? mark.wall_ns : timer->base.ns + fleetclock_to_ns_(timer, mark.reading - timer->base.ticks);
    if (!FLEETCLOCK_USUALLY((uint64_t)ticks < 1u << 22))
        return fleetclock_span_(start_ns, fleetclock_to_ns_(timer, ticks));
    // A short span needs no wide product, since the period is below 2^42.
    struct fleetclock_span span = {start_ns, (int64_t)((uint64_t)ticks * (uint64_t)timer->period >> 32)};
    return span;
}

// Two ordered reads, and the wall time from the last refresh: the usual choice. Measured as span_tsc_cached.
FLEETCLOCK_INLINE struct fleetclock_mark fleetclock_start(const struct fleetclock_timer *timer)
{
    return FLEETCLOCK_USUALLY(timer->counting) ? fleetclock_mark_(0, fleetclock_ticks(), true)
                                               : fleetclock_start_slowly_();
}

FLEETCLOCK_INLINE struct fleetclock_span fleetclock_end(const struct fleetclock_timer *timer,
                                                        struct fleetclock_mark mark)
{
    return fleetclock_end_(timer, mark, true);
}

// Cheaper, but the CPU may read the counter before the work is done. Measured as span_tsc_cached_unordered.
FLEETCLOCK_INLINE struct fleetclock_mark fleetclock_start_unordered(const struct fleetclock_timer *timer)
{
    return FLEETCLOCK_USUALLY(timer->counting) ? fleetclock_mark_(0, fleetclock_ticks_unordered(), true)
                                               : fleetclock_start_slowly_();
}

FLEETCLOCK_INLINE struct fleetclock_span fleetclock_end_unordered(const struct fleetclock_timer *timer,
                                                                  struct fleetclock_mark mark)
{
    return fleetclock_end_(timer, mark, false);
}

// The start is CLOCK_REALTIME itself, and so never stale. With fleetclock_end, measured as span_tsc_period.
FLEETCLOCK_INLINE struct fleetclock_mark fleetclock_start_realtime(const struct fleetclock_timer *timer)
{
    if (!FLEETCLOCK_USUALLY(timer->counting))
        return fleetclock_start_slowly_();
    int64_t wall_ns = fleetclock_clock_(CLOCK_REALTIME);
    return fleetclock_mark_(wall_ns, fleetclock_ticks(), true);
}

// Divides by the frequency, for comparison. After fleetclock_start_realtime, measured as span_tsc_frequency.
FLEETCLOCK_INLINE struct fleetclock_span fleetclock_end_dividing(const struct fleetclock_timer *timer,
                                                                 struct fleetclock_mark mark)
{
    if (!FLEETCLOCK_USUALLY(mark.counted && mark.wall_ns))
        return fleetclock_end(timer, mark);
    return fleetclock_span_(mark.wall_ns, (int64_t)((double)(fleetclock_ticks() - mark.reading) / timer->ticks_per_ns));
}

#endif
