// The cached clocks and their updater.
#define _GNU_SOURCE
#include "cache.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

enum { DATE_WORDS = 4 };

// What readers share with the updater has its cache lines to itself.
static struct __attribute__((aligned(128))) {
    int64_t now_ns;
    unsigned sequence; // odd while the second and its date are being replaced
    int64_t second;
    uint64_t date[DATE_WORDS];
} cached;

static struct {
    const struct cache *cache;
    pthread_t thread;
    sem_t wake;
    bool stopped;
} updater;

int64_t realtime_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static void refresh_now(void)
{
    STORE(cached.now_ns, realtime_ns());
}

static inline int64_t read_now(void)
{
    return LOAD(cached.now_ns);
}

static void refresh_second(void)
{
    time_t second = realtime_ns() / SECOND;
    uint64_t date[DATE_WORDS] = {0};
    struct tm fields;
    strftime((char *)date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&second, &fields));

    STORE(cached.sequence, cached.sequence + 1);
    STORE(cached.second, second);
    for (int word = 0; word < DATE_WORDS; word++)
        STORE(cached.date[word], date[word]);
    STORE(cached.sequence, cached.sequence + 1);
}

// Copies the date out with its second, as a server does for a response.
static inline int64_t read_second(void)
{
    uint64_t date[DATE_WORDS];
    for (;;) {
        unsigned sequence = LOAD(cached.sequence);
        int64_t second = LOAD(cached.second);
        for (int word = 0; word < DATE_WORDS; word++)
            date[word] = LOAD(cached.date[word]);
        __asm__ volatile("" : : "m"(date));
        if (sequence % 2 == 0 && sequence == LOAD(cached.sequence))
            return second * SECOND;
    }
}

static void *keep_fresh(void *unused)
{
    int64_t period_ns = updater.cache->period_ns;
    while (!LOAD(updater.stopped)) {
        updater.cache->refresh();
        if (period_ns == SECOND)
            sem_timedwait(&updater.wake, &(struct timespec){.tv_sec = cached.second + 1});
        else if (period_ns)
            sleep_ns(period_ns);
    }
    return unused;
}

static void pin_to_last_cpu(pthread_t thread)
{
    struct host host = inspect_this_host();
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S(host.cpus[host.cpu_count - 1].id, sizeof mask, mask);
    pthread_setaffinity_np(thread, sizeof mask, mask);
    free(host.cpus);
}

void start_updater(const struct cache *cache)
{
    updater.cache = cache;
    updater.stopped = false;
    sem_init(&updater.wake, 0, 0);
    cache->refresh();
    int error = pthread_create(&updater.thread, NULL, keep_fresh, NULL);
    if (error)
        fail(EXIT_FAILURE, "cannot start an updater: %s; raise the process limit", strerror(error));
    if (!cache->period_ns)
        pin_to_last_cpu(updater.thread);
}

int64_t updater_cpu_ns(void)
{
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(updater.thread, &clock) || clock_gettime(clock, &used))
        return READ_FAILED;
    return used.tv_sec * SECOND + used.tv_nsec;
}

void stop_updater(void)
{
    STORE(updater.stopped, true);
    sem_post(&updater.wake);
    pthread_join(updater.thread, NULL);
    sem_destroy(&updater.wake);
}

// clang-format off
// ROW(name, read, refresh, unit, period)
#define CACHES(ROW) \
    ROW(cached_sleep,   read_now,    refresh_now,    MILLISECOND, MILLISECOND) \
    ROW(cached_spin,    read_now,    refresh_now,    MILLISECOND, 0) \
    ROW(cached_seconds, read_second, refresh_second, SECOND,      SECOND)

#define CACHE_ENTRY(clock, reader, refresher, unit, period) \
    {.read = reader, .refresh = refresher, .unit_ns = unit, .period_ns = period},

static const struct cache caches[CACHED_CLOCKS] = {CACHES(CACHE_ENTRY)};

#define CACHE_INDEX(clock, reader, refresher, unit, period) index_##clock,

enum { CACHES(CACHE_INDEX) };

#define DEFINE_FUNCTIONS(clock, reader, refresher, unit, period) \
    DEFINE_TIMED_LOOP(clock, reader()) \
    static const char *prepare_##clock(void) \
    { \
        start_updater(&caches[index_##clock]); \
        return NULL; \
    }

#define TABLE_ENTRY(clock, reader, refresher, unit, period) \
    {.name = #clock, .loop = loop_##clock, .prepare = prepare_##clock, .traits = SCALED | CACHED},

CACHES(DEFINE_FUNCTIONS)

const struct benchmark cache_benchmarks[] = {
    CACHES(TABLE_ENTRY)
    {.name = NULL},
};
// clang-format on

const struct cache *cache_of(const struct benchmark *benchmark)
{
    return &caches[benchmark - cache_benchmarks];
}
