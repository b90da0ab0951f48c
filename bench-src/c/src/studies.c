// Each study has a process of its own, which it may pin, and whose failure costs only that study.
#include "events.h"
#include "results.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define STUDY_LIMIT_NS (40 * SECOND)
#define VICTIM "gettimeofday"

struct job {
    const struct profile *profile;
    const struct results *results;
    const struct measurement *measurement;
    int workers;
    bool has_events;
};

static void skip(struct results *results, const char *what, const char *reason)
{
    struct skip *entry = &results->skipped[results->skipped_count++];
    entry->what = what;
    snprintf(entry->reason, sizeof entry->reason, "%s", reason);
}

// The work changes `findings` in a child, which sends them back.
static bool run_apart(void (*work)(const struct job *, void *), const struct job *job, void *findings, size_t size)
{
    struct child child = start_child(STUDY_LIMIT_NS);
    if (!child.pid) {
        work(job, findings);
        _exit(send_bytes(&child, findings, size) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    void *received = allocate(1, size);
    bool complete = receive_bytes(&child, received, size);
    complete &= !finish_child(&child);
    if (complete)
        memcpy(findings, received, size);
    free(received);
    return complete;
}

static void read_counter(uint64_t calls)
{
    while (calls--)
        fleetclock_ticks();
}

static bool can_run(const char *(*prepare)(void), const char *what, struct results *results)
{
    char reason[REASON_SIZE];
    bool runs = try_benchmark(&(struct benchmark){.loop = read_counter, .prepare = prepare}, reason);
    if (!runs)
        skip(results, what, reason);
    return runs;
}

static const struct benchmark *benchmark_of(const struct measurement *measurement)
{
    return catalog_at(catalog_find(measurement->benchmark));
}

static void study_one(const struct job *job, void *findings)
{
    struct study *study = findings;
    const struct benchmark *benchmark = benchmark_of(job->measurement);
    const struct plan *plan = &job->results->plan;
    settle_for_tails("", &job->results->host);
    if (benchmark->prepare && benchmark->prepare())
        _exit(EXIT_FAILURE);
    // A clock that moves in ticks cannot time the load, and a fragile one gets a single burst.
    if (span_timer_of(benchmark) && !plan->teams->pace.tick_ns)
        study->load = measure_span_load(span_timer_of(benchmark), plan->gentle ? 0 : job->profile->load_ns);
    if (!job->profile->tail_ns)
        return;
    study->tail = measure_tail(benchmark, job->profile->tail_ns, plan->gentle);
    if (job->has_events) {
        int64_t window_ns = plan->gentle ? MILLISECOND : job->profile->tail_ns / 10;
        uint64_t calls = ceil(window_ns / job->measurement->ns_per_call.median);
        study->instructions = events_per_call(INSTRUCTIONS, benchmark->loop, calls / 10 + 1);
        study->cache_misses = events_per_call(CACHE_MISSES, benchmark->loop, calls);
    }
}

static void note_tail_conditions(const struct job *job, void *findings)
{
    *(struct tail_conditions *)findings = settle_for_tails("", &job->results->host);
}

static void study_tails_and_loads(struct job job, struct results *results)
{
    bool begun = false, complete = true;
    for (int index = 0; index < results->plan.teams->benchmark_count; index++) {
        struct measurement *measurement = &results->measurements[index];
        const struct benchmark *benchmark = benchmark_of(measurement);
        if (!(benchmark->traits & TAILED) || (!job.profile->tail_ns && !span_timer_of(benchmark)))
            continue;
        if (!begun && !can_run(NULL, "tails", results))
            return;
        if (!begun && job.profile->tail_ns) {
            job.has_events = can_run(events_obstacle, "instructions and cache misses", results);
            run_apart(note_tail_conditions, &job, &results->tail_conditions, sizeof results->tail_conditions);
        }
        begun = true;
        job.measurement = measurement;
        complete &= run_apart(study_one, &job, &measurement->study, sizeof measurement->study);
    }
    if (!complete)
        skip(results, "tails", "a process that measured some of them failed or ran out of time");
}

static void crowd_victim(const struct job *job, void *findings)
{
    // The widest team already respects the cap, the quota and a fragile clocksource.
    const struct plan *plan = &job->results->plan;
    const struct team *widest = plan->teams;
    while (widest->workers < plan->most_workers)
        widest++;
    *(struct neighbours *)findings =
        measure_neighbours(benchmark_of(job->measurement), widest, job->profile->neighbours_ns);
}

static void study_neighbours(struct job job, struct results *results)
{
    for (int index = 0; job.profile->neighbours_ns && index < results->plan.teams->benchmark_count; index++) {
        job.measurement = &results->measurements[index];
        struct neighbours *found = &results->measurements[index].study.neighbours;
        if (strcmp(job.measurement->benchmark, VICTIM))
            continue;
        if (results->plan.most_workers < 2)
            skip(results, "noisy neighbours", "they need a second CPU, and only one worker is allowed");
        else if (!run_apart(crowd_victim, &job, found, sizeof *found))
            skip(results, "noisy neighbours", "the process that measured them failed or ran out of time");
    }
}

// A read that slipped past a neighbouring load or store would look like an offset. Older AMD set-ups ignore lfence.
static int64_t ordered_ticks(void)
{
#if defined(__x86_64__)
    __asm__ volatile("mfence" : : : "memory");
#endif
    int64_t ticks = fleetclock_ticks();
    __asm__ volatile(FLEETCLOCK_FENCE_ : : : "memory");
    return ticks;
}

static void examine_counter(const struct job *job, void *findings)
{
    *(struct health *)findings =
        check_health(ordered_ticks, read_declaration(""), &job->results->host, job->workers, job->profile->health_ns);
}

void study_counter(const struct options *options, struct results *results)
{
    struct job job = {options->profile, results, .workers = worker_limit(&results->host, options->max_workers, false)};
    if (can_run(NULL, "counter health", results) &&
        !run_apart(examine_counter, &job, &results->health, sizeof results->health))
        skip(results, "counter health", "the process that checked it failed or ran out of time");
}

struct child begin_studies(const struct options *options, const bool runnable[MAX_BENCHMARKS])
{
    for (int index = 0; index < catalog_size(); index++)
        if (runnable[index] && span_timer_of(catalog_at(index)))
            return start_error_sampler(runnable, options->profile->oldest_refresh_ns);
    return (struct child){0};
}

void finish_studies(const struct options *options, const struct child *error_sampler, struct results *results)
{
    struct job job = {.profile = options->profile, .results = results};
    study_tails_and_loads(job, results);
    study_neighbours(job, results);
    if (!error_sampler->pid)
        return;
    struct span_errors errors[MAX_BENCHMARKS];
    if (!finish_error_sampler(error_sampler, errors)) {
        skip(results, "span errors", "the process that measured them failed or ran out of time");
        return;
    }
    for (int index = 0; index < results->plan.teams->benchmark_count; index++)
        results->measurements[index].study.errors = errors[catalog_find(results->measurements[index].benchmark)];
}
