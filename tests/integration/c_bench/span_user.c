// A user of fleetclock/span.h, and of nothing else of ours. It is valid as C and as C++. The argument names a case.
#include <fleetclock/span.h>

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), exit(1)))
#define SECOND INT64_C(1000000000)
// Room for a clock that NTP is slewing, and for emulators.
#define SLACK_NS 200000

static struct fleetclock_timer timer;

static int64_t now(clockid_t clock)
{
    struct timespec reading;
    clock_gettime(clock, &reading);
    return reading.tv_sec * SECOND + reading.tv_nsec;
}

static void nap(long ns)
{
    struct timespec length = {0, ns};
    nanosleep(&length, NULL);
}

typedef struct fleetclock_mark (*starter)(const struct fleetclock_timer *);
typedef struct fleetclock_span (*ender)(const struct fleetclock_timer *, struct fleetclock_mark);

static void check_span(starter start, ender end, long nap_ns)
{
    int64_t before = now(CLOCK_REALTIME);
    struct fleetclock_mark mark = start(&timer);
    int64_t started = now(CLOCK_REALTIME);
    nap(nap_ns);
    int64_t ending = now(CLOCK_REALTIME);
    struct fleetclock_span span = end(&timer, mark);
    int64_t after = now(CLOCK_REALTIME);
    CHECK(span.start_ns > before - SLACK_NS && span.start_ns < started + SLACK_NS);
    CHECK(span.duration_ns > (ending - started) * 99 / 100 && span.duration_ns < (after - before) * 101 / 100);
}

static void *check_every_timer(void *unused)
{
    // On both sides of the length at which the arithmetic widens.
    for (long nap_ns = 100000; nap_ns <= 10000000; nap_ns *= 100) {
        check_span(fleetclock_start, fleetclock_end, nap_ns);
        check_span(fleetclock_start_unordered, fleetclock_end_unordered, nap_ns);
        check_span(fleetclock_start_realtime, fleetclock_end, nap_ns);
        check_span(fleetclock_start_realtime, fleetclock_end_dividing, nap_ns);
    }
    return unused;
}

static void shared_by_threads(void)
{
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, check_every_timer, NULL));
    check_every_timer(NULL);
    pthread_join(other, NULL);
}

static int64_t ticks_in(int64_t ns)
{
    return (int64_t)((double)ns * timer.ticks_per_ns);
}

// Moves the last refresh, and a span's start, into the past.
static void late_refresh(void)
{
    for (int64_t late = 3600 * SECOND; late <= 1000 * 3600 * SECOND; late *= 10) {
        fleetclock_refresh(&timer);
        timer.base.ticks -= ticks_in(late);
        timer.base.ns -= late;
        struct fleetclock_mark mark = fleetclock_start(&timer);
        CHECK(llabs(fleetclock_end(&timer, mark).start_ns - now(CLOCK_REALTIME)) < SECOND);
        mark.reading -= ticks_in(late);
        struct fleetclock_span span = fleetclock_end(&timer, mark);
        CHECK(llabs(span.duration_ns - late) < SECOND && llabs(span.start_ns + late - now(CLOCK_REALTIME)) < SECOND);
    }
}

static void never_negative(void)
{
    struct fleetclock_mark mark = fleetclock_start_realtime(&timer);
    mark.reading += ticks_in(100 * SECOND);
    CHECK(fleetclock_end(&timer, mark).duration_ns == 0 && fleetclock_end_dividing(&timer, mark).duration_ns == 0);
}

static void refresh_after(long ns)
{
    nap(ns);
    CHECK(fleetclock_refresh(&timer));
}

// A suspend is one odd interval. A move to another machine makes every interval odd.
static void suspend_and_migration(void)
{
    timer.anchor.ticks -= ticks_in(60 * SECOND);
    refresh_after(110000000);
    check_every_timer(NULL);

    fleetclock_set_rate_(&timer, 2 * timer.ticks_per_ns);
    refresh_after(110000000);
    refresh_after(110000000);
    check_every_timer(NULL);
}

// The test's fake host reads the clocksource from this file.
static void demotion(void)
{
    int64_t before = now(CLOCK_REALTIME);
    struct fleetclock_mark mark = fleetclock_start(&timer);
    CHECK(!truncate(getenv("CLOCKSOURCE_FILE"), 1));
    nap(1000000);
    CHECK(!fleetclock_refresh(&timer));
    struct fleetclock_span span = fleetclock_end(&timer, mark);
    CHECK(span.duration_ns > 990000 && span.duration_ns < now(CLOCK_REALTIME) - before + SLACK_NS);
    check_every_timer(NULL);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"shared_by_threads", shared_by_threads},
        {"late_refresh", late_refresh},
        {"never_negative", never_negative},
        {"suspend_and_migration", suspend_and_migration},
        {"demotion", demotion},
    };
    // Even before it is initialised.
    check_every_timer(NULL);
    bool counting = fleetclock_init(&timer);
    CHECK(counting == !timer.fallback_reason);
    size_t index = 0;
    while (argc == 2 && index < sizeof cases / sizeof *cases && strcmp(cases[index].name, argv[1]))
        index++;
    CHECK(argc == 2 && index < sizeof cases / sizeof *cases);
    cases[index].run();
    puts(timer.fallback_reason ? timer.fallback_reason : "counter");
    return 0;
}
