#include "results.h"

#include <string.h>

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void print_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < COUNT(units); unit++)
        ns /= 1000;
    if (ns > 0)
        printf(" %5.3g %-2s", ns, units[unit]);
    else
        printf(" %8s", "-");
}

static void end_row(const struct measurement *measurement)
{
    puts(measurement->busy ? " *" : "");
}

static void print_cost_row(const struct measurement *measurement)
{
    struct summary cost = measurement->ns_per_call;
    char interval[64];
    snprintf(interval, sizeof interval, "%.1f-%.1f", cost.ci_low, cost.ci_high);
    printf("%-30s %-7s %7.1f %15s %7.1f %8.1f", measurement->benchmark, or_dash(path_name(measurement->path)),
           cost.median, interval, cost.min, cost.p99);
    if (measurement->system_share < 0)
        printf(" %6s", "-");
    else
        printf(" %5.0f%%", 100 * measurement->system_share);
    print_duration(measurement->resolution.claimed_ns);
    print_duration(measurement->resolution.observed_ns);
    print_duration(measurement->resolution.period_ns);
    end_row(measurement);
}

static void print_curves(const struct results *results, const char *benchmark)
{
    printf("\n%-30s %-9s %-9s %-3s %9s %15s\n", benchmark, "as", "placement", "smt", "ns/call", "million calls/s");
    for (enum worker_kind kind = THREADS; kind <= PROCESSES; kind++) {
        for (int index = 0; index < results->measurement_count; index++) {
            const struct measurement *measurement = &results->measurements[index];
            const struct team *team = measurement->team;
            if (team->kind != kind || strcmp(measurement->benchmark, benchmark))
                continue;
            printf("%30d %-9s %-9s %-3s %9.1f %15.2f", team->workers, worker_kind_name(kind),
                   or_dash(placement_name(team->variant.placement)), or_dash(smt_name(team->variant.smt)),
                   measurement->ns_per_call.median, measurement->calls_per_second / 1e6);
            end_row(measurement);
        }
    }
}

static void print_cache(const struct results *results, const struct measurement *measurement)
{
    struct cache_figures cache = measurement->cache;
    print_curves(results, measurement->benchmark);
    if (cache.updater_cpu_share >= 0)
        printf("The updater takes %.2f%% of a CPU. ", 100 * cache.updater_cpu_share);
    printf("Readings are stale by %.0f ns, at worst %.0f ns.\n", cache.stale_median_ns, cache.stale_worst_ns);
    printf("Of %lld, %.3f%% fell outside two real ones, %lld ran backwards in a thread, and %lld between two.\n",
           (long long)cache.checks, 100 * cache.outside_share, (long long)cache.backwards_within,
           (long long)cache.backwards_between);
}

static void print_notes(const struct results *results)
{
    bool busy = false;
    for (int index = 0; index < results->measurement_count; index++)
        busy |= results->measurements[index].busy;

    puts("\nCosts are in ns per call, loop included. min and p99 are of batch means, not of single calls.");
    if (busy)
        puts("* Weak: other work, a quota or the hypervisor took over 10% of the CPU. Repeat when the host is quiet.");
    if (results->clocksource_changed)
        puts("Weak: the clocksource changed during the run. Look in the kernel log, and run again.");
    if (!results->pinned)
        puts("Weak: workers could not be pinned to CPUs, so placement was the scheduler's.");
    if (!results->executed)
        puts("The program could not execute itself, so rounds were forks and the intervals may be too narrow.");
    if (results->plan.gentle)
        puts("Measured in short bursts, because a steady load on this clocksource slows the whole host.");
}

static void print_costs(const struct results *results)
{
    const struct host *host = &results->host;
    printf("Clocksource: %s. Allowed CPUs: %d", *host->clocksource ? host->clocksource : "unknown", host->cpu_count);
    if (host->quota_cpus)
        printf(", with a quota of %g", host->quota_cpus);
    printf(". %d rounds in %.1f s.\n\n", results->rounds, (double)results->elapsed_ns / SECOND);

    printf("%-30s %-7s %7s %15s %7s %8s %6s %8s %8s %8s\n", "benchmark", "path", "median", "95% interval", "min", "p99",
           "system", "claimed", "observed", "period");
    const struct team *solo = results->plan.teams;
    for (int index = 0; index < solo->benchmark_count; index++)
        print_cost_row(&results->measurements[index]);
    for (int index = 0; index < results->measurement_count; index++)
        if (results->measurements[index].cache.checks)
            print_cost_row(&results->measurements[index]);
    for (int index = 0; index < solo->benchmark_count; index++)
        if (results->plan.most_workers > 1 && (catalog_at(solo->benchmarks[index])->traits & SCALED))
            print_curves(results, results->measurements[index].benchmark);
    for (int index = 0; index < results->measurement_count; index++)
        if (results->measurements[index].cache.checks)
            print_cache(results, &results->measurements[index]);
}

void print_table(const struct results *results)
{
    if (results->rounds)
        print_costs(results);
    print_studies(results);
    if (results->rounds)
        print_notes(results);
    for (const struct skip *skip = results->skipped; skip < results->skipped + results->skipped_count; skip++)
        printf("Skipped %s: %s\n", skip->what, skip->reason);
}
