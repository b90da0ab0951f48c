// Statistics, and batches on a fake clock. The argument names the case to run.
#include "batch.h"
#include "statistics.h"

#include <math.h>
#include <string.h>

#define EXPECT_NEAR(actual, expected, tolerance) expect_near(#actual, actual, expected, tolerance, __LINE__)
#define EXPECT(actual, expected) EXPECT_NEAR(actual, expected, 1e-6)

static void expect_near(const char *what, double actual, double expected, double tolerance, int line)
{
    if (!(fabs(actual - expected) <= tolerance * expected))
        fail(1, "line %d: %s is %g, not %g", line, what, actual, expected);
}

static struct machine {
    double call_ns, read_ns, step_ns;
    int interrupted_loop; // which run of the loop loses 5 ms, counted from 1
    double now;
    int loops;
} machine;

static int64_t fake_now(void)
{
    machine.now += machine.read_ns;
    return floor(machine.now / machine.step_ns) * machine.step_ns;
}

static void fake_loop(uint64_t calls)
{
    machine.now += calls * machine.call_ns + (++machine.loops == machine.interrupted_loop ? 5e6 : 0);
}

// Times a slice of 50 ms, and checks its median and that it kept to its time.
static void expect_true_cost(struct machine given, double tolerance)
{
    machine = given;
    struct pace pace = choose_pace(fake_now);
    uint64_t chunk = size_chunk(fake_now, pace, fake_loop);
    int64_t started = wait_for_step(fake_now);
    struct slice slice;
    time_slice(fake_now, pace, fake_loop, chunk, started + 50 * MILLISECOND, &slice);

    struct series batches = {slice.ns_per_call, slice.batch_count, MAX_SLICE_BATCHES};
    EXPECT_NEAR(quantile(&batches, 0.5), given.call_ns, tolerance);
    EXPECT_NEAR(slice.ended - started, 50 * MILLISECOND, 0.2);
    if (!given.interrupted_loop)
        EXPECT_NEAR((double)(slice.ended - started) / slice.calls, given.call_ns, tolerance);
}

static const double call_costs[] = {0.3, 4, 30, 640, 10000};

static void fine_clocks_give_the_true_cost(void)
{
    for (size_t call = 0; call < COUNT(call_costs); call++)
        for (double read_ns = 10; read_ns <= 10000; read_ns *= 10)
            expect_true_cost((struct machine){.call_ns = call_costs[call], .read_ns = read_ns, .step_ns = 1}, 0.006);
}

static void a_slow_counter_gives_the_true_cost(void)
{
    expect_true_cost((struct machine){.call_ns = 30, .read_ns = 30, .step_ns = 30518}, 0.006);
}

static void jiffies_give_the_true_cost(void)
{
    const double ticks[] = {1e6, 4e6, 1e7};
    for (size_t call = 0; call < COUNT(call_costs); call++)
        for (size_t tick = 0; tick < COUNT(ticks); tick++)
            expect_true_cost((struct machine){.call_ns = call_costs[call], .read_ns = 100, .step_ns = ticks[tick]},
                             0.03);
}

static void an_interrupted_pilot_changes_nothing(void)
{
    for (int loop = 1; loop < 30; loop++) {
        expect_true_cost((struct machine){.call_ns = 4, .read_ns = 600, .step_ns = 1, .interrupted_loop = loop}, 0.006);
        expect_true_cost((struct machine){.call_ns = 4, .read_ns = 100, .step_ns = 4e6, .interrupted_loop = loop},
                         0.03);

        machine = (struct machine){.call_ns = 4, .read_ns = 30, .step_ns = 1, .interrupted_loop = loop};
        EXPECT_NEAR(size_chunk(fake_now, choose_pace(fake_now), fake_loop), 50000, 0.01);
    }
}

static void a_long_slice_counts_calls_that_it_has_no_room_to_record(void)
{
    machine = (struct machine){.call_ns = 100, .read_ns = 10, .step_ns = 1};
    struct slice slice;
    time_slice(fake_now, choose_pace(fake_now), fake_loop, 2000, SECOND, &slice);
    EXPECT(slice.batch_count, MAX_SLICE_BATCHES);
    EXPECT_NEAR(slice.calls, 1e7, 0.001);
}

static void quantiles_interpolate(void)
{
    struct series one = {(float[]){7}, 1, 1}, four = {(float[]){40, 10, 30, 20}, 4, 4};
    EXPECT(quantile(&one, 0.99), 7);
    EXPECT(quantile(&four, 0), 10);
    EXPECT(quantile(&four, 0.5), 25);
    EXPECT(quantile(&four, 1), 40);
}

// The sign test's critical values at 5%, two-sided.
static void intervals_follow_the_sign_test(void)
{
    const size_t trims[][2] = {{6, 0}, {8, 0}, {9, 1}, {11, 1}, {12, 2}, {15, 3}, {21, 5}, {100, 39}};
    for (size_t row = 0; row < COUNT(trims); row++)
        EXPECT(interval_trim(trims[row][0]), trims[row][1]);
}

static void the_interval_is_of_processes_and_survives_a_bad_one(void)
{
    struct series batches = {0}, medians = {(float[]){35, 31, 900, 33, 32, 30, 34, 37, 36}, 9, 9};
    for (int value = 1001; value >= 1; value--)
        series_add(&batches, value);
    struct summary summary = summarize(&batches, &medians);
    series_free(&batches);

    EXPECT(summary.median, 34);
    EXPECT(summary.ci_low, 31);
    EXPECT(summary.ci_high, 37);
    EXPECT(summary.min, 1);
    EXPECT(summary.p99, 991);
}

#define CASE(function) {#function, function}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(fine_clocks_give_the_true_cost),
        CASE(a_slow_counter_gives_the_true_cost),
        CASE(jiffies_give_the_true_cost),
        CASE(an_interrupted_pilot_changes_nothing),
        CASE(a_long_slice_counts_calls_that_it_has_no_room_to_record),
        CASE(quantiles_interpolate),
        CASE(intervals_follow_the_sign_test),
        CASE(the_interval_is_of_processes_and_survives_a_bad_one),
    };
    for (size_t index = 0; argc == 2 && index < COUNT(cases); index++) {
        if (!strcmp(argv[1], cases[index].name)) {
            cases[index].run();
            return 0;
        }
    }
    fail(2, "name one case");
}
