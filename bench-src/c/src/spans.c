// The span timers. A new one is a row in SPANS.
#include "spans.h"

#include "probe.h"
#include "vvar.h"

static struct fleetclock_timer calibrated, vvar_copy;
static struct vvar vvar;

static const char *skip_if(const char *fallback_reason)
{
    static char reason[REASON_SIZE];
    if (!fallback_reason)
        return NULL;
    snprintf(reason, sizeof reason, "falls back to clock_gettime, because %s", fallback_reason);
    return reason;
}

static const char *prepare_counter(void)
{
    if (!calibrated.counting)
        fleetclock_init_for(&calibrated, MILLISECOND);
    return skip_if(calibrated.fallback_reason);
}

static const char *prepare_vvar(void)
{
    const char *problem = vvar.sequence ? NULL : open_vvar(&vvar);
    copy_vvar(&vvar, &vvar_copy, &(int64_t){0});
    return skip_if(problem);
}

void restart_span_timers(void)
{
    fleetclock_init(&calibrated);
    prepare_vvar();
    fleetclock_refresh(&calibrated);
}

// Even this span's duration is negative if the wall clock is set back meanwhile.
FLEETCLOCK_INLINE struct fleetclock_span end_by_realtime(struct fleetclock_mark mark)
{
    return (struct fleetclock_span){mark.wall_ns, fleetclock_clock_(CLOCK_REALTIME) - mark.wall_ns};
}

// As if the span were stored, so that none of its arithmetic is dropped.
FLEETCLOCK_INLINE void keep(struct fleetclock_span span)
{
    __asm__ volatile("" : : "r"(span.start_ns), "r"(span.duration_ns) : "memory");
}

// clang-format off
#define REALTIME_MARK fleetclock_mark_(fleetclock_clock_(CLOCK_REALTIME), 0, false)

// ROW(name, prepare, start, end). `own` is a timer that lasts for one span.
#define SPANS(ROW) \
    ROW(naive,         NULL,            fleetclock_start(&own),                 fleetclock_end(&own, mark)) \
    ROW(realtime_only, NULL,            REALTIME_MARK,                          end_by_realtime(mark)) \
    ROW(tsc_frequency, prepare_counter, fleetclock_start_realtime(&calibrated), fleetclock_end_dividing(&calibrated, mark)) \
    ROW(tsc_period,    prepare_counter, fleetclock_start_realtime(&calibrated), fleetclock_end(&calibrated, mark)) \
    ROW(vvar,          prepare_vvar,    start_on_vvar(&vvar, &own),             fleetclock_end(&own, mark)) \
    ROW(vvar_cached,   prepare_vvar,    fleetclock_start(&vvar_copy),           fleetclock_end(&vvar_copy, mark)) \
    ROW(tsc_cached,    prepare_counter, fleetclock_start(&calibrated),          fleetclock_end(&calibrated, mark)) \
    ROW(tsc_cached_unordered, prepare_counter, \
        fleetclock_start_unordered(&calibrated), fleetclock_end_unordered(&calibrated, mark))

#define DEFINE_FUNCTIONS(timer, prepare, start, end) \
    FLEETCLOCK_INLINE struct fleetclock_span span_##timer(uint64_t *value, uint64_t steps) \
    { \
        __attribute__((unused)) struct fleetclock_timer own = {0}; \
        struct fleetclock_mark mark = start; \
        *value = run_load(*value, steps); \
        return end; \
    } \
    static struct fleetclock_span around_##timer(uint64_t steps) { return span_##timer(&(uint64_t){3}, steps); } \
    static void loop_around_##timer(uint64_t spans, uint64_t steps) \
    { \
        for (uint64_t value = 3; spans; spans--) \
            keep(span_##timer(&value, steps)); \
    } \
    DEFINE_TIMED_LOOP(span_##timer, keep(span_##timer(&(uint64_t){0}, 0)))

#define BENCHMARK(timer, ready, start, end) \
    {.name = "span_" #timer, .loop = loop_span_##timer, .prepare = ready, .clock_id = NO_CLOCK_ID, .traits = TAILED},
#define TIMER(timer, prepare, start, end) {around_##timer, loop_around_##timer},

SPANS(DEFINE_FUNCTIONS)

const struct benchmark span_benchmarks[SPAN_TIMERS + 1] = {SPANS(BENCHMARK)};
static const struct span_timer timers[SPAN_TIMERS] = {SPANS(TIMER)};
// clang-format on

const struct span_timer *span_timer_of(const struct benchmark *benchmark)
{
    for (int index = 0; index < SPAN_TIMERS; index++)
        if (benchmark == &span_benchmarks[index])
            return &timers[index];
    return NULL;
}
