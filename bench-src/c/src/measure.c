// The course of a run: try each benchmark, plan, run the rounds, sum up.
#include "results.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GRACE_SECONDS 90

// What is learnt of a benchmark apart from its cost.
struct survey {
    bool runnable[MAX_BENCHMARKS];
    enum path paths[MAX_BENCHMARKS];
    struct tracker trackers[MAX_BENCHMARKS];
};

static void give_up(int signal_number)
{
    (void)signal_number;
    static const char message[] = "fleetclock-bench: out of time; the host is overloaded or a clock does not answer\n";
    ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
    (void)ignored;
    _exit(EXIT_FAILURE);
}

// Children have limits of their own. This one covers the clocks that we read ourselves, and the sum of it all.
static void limit_run(int64_t expected_ns)
{
    signal(SIGALRM, give_up);
    alarm(GRACE_SECONDS + 5 * expected_ns / SECOND);
}

static void survey_benchmarks(const struct options *options, struct survey *survey, struct results *results)
{
    for (int index = 0; index < catalog_size(); index++) {
        if (!options->selected[index] || catalog_at(index)->traits & CACHED)
            continue;
        const struct benchmark *benchmark = catalog_at(index);
        struct skip skip = {.what = benchmark->name};
        survey->runnable[index] = try_benchmark(benchmark, skip.reason);
        if (!survey->runnable[index]) {
            results->skipped[results->skipped_count++] = skip;
            continue;
        }
        // Now that it is known to be safe. The children that follow inherit the work.
        bool prepared = !benchmark->prepare || !benchmark->prepare();
        survey->paths[index] = prove_path(benchmark);
        if (benchmark->read && prepared)
            survey->trackers[index] = start_tracking(benchmark);
    }
}

static void look_between_rounds(struct survey *survey, struct results *results)
{
    for (struct tracker *tracker = survey->trackers; tracker < survey->trackers + MAX_BENCHMARKS; tracker++)
        if (tracker->clock)
            continue_tracking(tracker);

    char clocksource[CLOCKSOURCE_SIZE];
    read_clocksource("", clocksource);
    if (!strcmp(clocksource, results->host.clocksource))
        return;
    results->clocksource_changed = true;
    if (clocksource_is_fragile(clocksource) && !results->plan.gentle)
        fail(EXIT_FAILURE, "the clocksource changed from %s to %s, which this run's load could stall; run again",
             results->host.clocksource, clocksource);
}

static struct measurement sum_up(struct row *row, struct survey *survey, bool is_solo)
{
    struct measurement measurement = sum_up_row(row, survey->paths[row->benchmark]);
    if (is_solo && survey->trackers[row->benchmark].clock)
        measurement.resolution = finish_tracking(&survey->trackers[row->benchmark]);
    return measurement;
}

void measure(const struct options *options, struct results *results)
{
    limit_run(0);
    int64_t started = monotonic_ns();
    struct survey survey = {0};
    *results = (struct results){.host = inspect_this_host()};
    struct pace pace = choose_pace(monotonic_ns);
    survey_benchmarks(options, &survey, results);
    results->plan = make_plan(options->profile, &results->host, pace, options->max_workers, survey.runnable);
    limit_run(results->plan.expected_ns);

    struct child error_sampler = begin_studies(options, survey.runnable);

    // A host that falls far behind the plan gets fewer rounds.
    const struct plan *plan = &results->plan;
    struct rounds rounds = prepare_rounds(plan);
    int64_t late = monotonic_ns() + plan->expected_ns * 5 / 4 + SECOND / 4;
    while (rounds.completed < plan->rounds && (rounds.completed < FEWEST_ROUNDS || monotonic_ns() < late)) {
        run_round(plan, &rounds);
        look_between_rounds(&survey, results);
    }

    results->measurements = allocate(rounds.row_count, sizeof *results->measurements);
    for (struct row *row = rounds.rows; row < rounds.rows + rounds.row_count; row++)
        results->measurements[results->measurement_count++] = sum_up(row, &survey, row->team == plan->teams);
    finish_studies(options, &error_sampler, results);
    if (!options->narrowed)
        study_counter(options, results);
    measure_caches(options, pace, results);
    results->rounds = rounds.completed;
    results->pinned = rounds.pinned;
    results->executed = rounds.executed;
    results->elapsed_ns = monotonic_ns() - started;
    free_rounds(&rounds);
    alarm(0);
}

void check_counter_alone(const struct options *options, struct results *results)
{
    limit_run(0);
    *results = (struct results){.host = inspect_this_host()};
    study_counter(options, results);
    alarm(0);
}
