// Holds a cached clock against the real one, against its own past, and against what another thread has seen.
#include "cache.h"

#include "statistics.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define AGE_SAMPLES 997
#define NAP_NS (100 * MICROSECOND)

struct __attribute__((aligned(128))) checker {
    const struct cache *cache;
    const struct checker *other;
    int64_t window_ns;
    bool naps;
    int64_t latest;
    int64_t checks, behind_self, behind_other, outside;
    double worst_age, smallest_step;
    struct series ages;
};

// Returns the most that the reading's age can be. Faults and the worst age are judged by references that were
// read before it, so that a thread which is held up blames no one.
static int64_t check_once(struct checker *checker)
{
    int64_t unit = checker->cache->unit_ns;
    int64_t seen_by_other = __atomic_load_n(&checker->other->latest, __ATOMIC_ACQUIRE);
    int64_t before = realtime_ns();
    int64_t reading = checker->cache->read();
    int64_t after = realtime_ns();

    int64_t previous = checker->latest;
    checker->checks++;
    checker->behind_self += reading < previous;
    checker->behind_other += reading < seen_by_other;
    checker->outside += reading / unit < before / unit || reading / unit > after / unit;
    checker->worst_age = fmax(checker->worst_age, before - reading);
    if (previous && reading > previous)
        checker->smallest_step = fmin(checker->smallest_step, reading - previous);
    __atomic_store_n(&checker->latest, reading, __ATOMIC_RELEASE);
    return after > reading ? after - reading : 0;
}

static void *keep_checking(void *argument)
{
    struct checker *checker = argument;
    int64_t started = monotonic_ns(), elapsed, sample_due = -1;
    do {
        int64_t age = check_once(checker);
        elapsed = monotonic_ns() - started;
        // Sampled evenly in time, so that the median is the one a caller meets.
        if (elapsed > sample_due) {
            series_add(&checker->ages, age);
            sample_due = elapsed + checker->window_ns / AGE_SAMPLES;
        }
        if (checker->naps)
            sleep_ns(NAP_NS);
    } while (elapsed < checker->window_ns);
    return NULL;
}

struct cache_figures check_cache(const struct cache *cache, int64_t window_ns, int busy_threads)
{
    struct checker first = {.cache = cache, .window_ns = window_ns, .smallest_step = INFINITY}, second = first;
    first.other = &second;
    first.naps = busy_threads < 1;
    second.other = &first;
    second.naps = busy_threads < 2;

    pthread_t thread;
    int error = pthread_create(&thread, NULL, keep_checking, &second);
    if (error)
        fail(EXIT_FAILURE, "cannot start a thread: %s; raise the process limit", strerror(error));
    keep_checking(&first);
    pthread_join(thread, NULL);

    int64_t checks = first.checks + second.checks;
    struct cache_figures figures = {
        .checks = checks,
        .backwards_within = first.behind_self + second.behind_self,
        .backwards_between = first.behind_other + second.behind_other,
        .period_ns = cache->period_ns,
        .stale_median_ns = quantile(&first.ages, 0.5),
        .stale_worst_ns = fmax(first.worst_age, second.worst_age),
        .outside_share = (double)(first.outside + second.outside) / checks,
        .smallest_step_ns = isfinite(first.smallest_step) ? first.smallest_step : 0,
    };
    series_free(&first.ages);
    series_free(&second.ages);
    return figures;
}
