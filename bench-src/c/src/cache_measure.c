// Each cached clock has rounds of its own, so that its updater runs beside no other benchmark.
#include "results.h"

#include <math.h>
#include <stdlib.h>

#define SHORTEST_CHECK_NS (500 * MILLISECOND)
// A spinning updater with less of a CPU than this was competing for it.
#define STARVED_BELOW 0.9

static const struct profile cache_profile = {
    "cached", FEWEST_ROUNDS, 180 * MILLISECOND, 120 * MILLISECOND, 1500 * MILLISECOND, .whole_curves = true,
};

// The updater's memory is one process's own, so readers are threads.
static void drop_process_teams(struct plan *plan)
{
    int kept = 0;
    for (int team = 0; team < plan->team_count; team++)
        if (plan->teams[team].kind == THREADS)
            plan->teams[kept++] = plan->teams[team];
    plan->team_count = kept;
}

static struct plan plan_readers(int index, struct host host, int max_workers, struct pace pace)
{
    bool runnable[MAX_BENCHMARKS] = {false};
    runnable[index] = true;
    struct plan plan = make_plan(&cache_profile, &host, pace, max_workers, runnable);
    if (!cache_of(catalog_at(index))->period_ns && plan.most_workers > 1) {
        // A spinning updater takes the last CPU, and one worker's place.
        host.cpu_count--;
        free(plan.teams);
        plan = make_plan(&cache_profile, &host, pace, plan.most_workers - 1, runnable);
    } else if (!cache_of(catalog_at(index))->period_ns) {
        plan.most_workers = 0;
    }
    drop_process_teams(&plan);
    return plan;
}

static const char *obstacle(const struct cache *cache, const struct plan *plan, int max_workers)
{
    if (!plan->most_workers)
        return "a spinning updater needs a CPU of its own, and only one worker is allowed";
    if (!cache->period_ns && plan->gentle && !max_workers)
        return "reading this clocksource without pause can stall the host; set a cap on workers to run it anyway";
    return NULL;
}

static struct cache_figures check_with_updater(const struct cache *cache, const struct plan *plan)
{
    start_updater(cache);
    int64_t cpu_before = updater_cpu_ns(), started = monotonic_ns();
    // A whole period at least, so that readings of every age are seen.
    int64_t window_ns = fmax(SHORTEST_CHECK_NS, 1.02 * cache->period_ns);
    struct cache_figures figures = check_cache(cache, window_ns, plan->gentle ? 0 : plan->most_workers);
    figures.updater_cpu_share =
        cpu_before == READ_FAILED ? -1 : (double)(updater_cpu_ns() - cpu_before) / (monotonic_ns() - started);
    stop_updater();
    return figures;
}

static void measure_cache(const struct benchmark *benchmark, const struct plan *plan, struct results *results)
{
    // The path is the reader's, so it is proved with no updater running.
    enum path path = prove_path(&(struct benchmark){.name = benchmark->name, .loop = benchmark->loop});
    struct rounds rounds = prepare_rounds(plan);
    while (rounds.completed < plan->rounds)
        run_round(plan, &rounds);

    int solo = results->measurement_count;
    results->measurements = reallocate(results->measurements, solo + rounds.row_count, sizeof *results->measurements);
    for (struct row *row = rounds.rows; row < rounds.rows + rounds.row_count; row++)
        results->measurements[results->measurement_count++] = sum_up_row(row, path);
    free_rounds(&rounds);

    struct measurement *measurement = &results->measurements[solo];
    measurement->cache = check_with_updater(cache_of(benchmark), plan);
    measurement->resolution.observed_ns = measurement->cache.smallest_step_ns;
    double share = measurement->cache.updater_cpu_share;
    measurement->busy |= !measurement->cache.period_ns && share >= 0 && share < STARVED_BELOW;
}

void measure_caches(const struct options *options, struct pace pace, struct results *results)
{
    for (int number = 0; number < CACHED_CLOCKS; number++) {
        const struct benchmark *benchmark = &cache_benchmarks[number];
        int index = catalog_find(benchmark->name);
        if (!options->selected[index])
            continue;
        struct plan plan = plan_readers(index, results->host, options->max_workers, pace);
        results->cache_teams[number] = plan.teams;
        const char *reason = obstacle(cache_of(benchmark), &plan, options->max_workers);
        if (reason) {
            struct skip *skip = &results->skipped[results->skipped_count++];
            skip->what = benchmark->name;
            snprintf(skip->reason, sizeof skip->reason, "%s", reason);
        } else {
            measure_cache(benchmark, &plan, results);
        }
    }
}
