#include "json.h"
#include "results.h"

static void put_variant(struct variant variant)
{
    if (!variant.placement && !variant.smt)
        return;
    open_group("variant", '{');
    if (variant.placement)
        put_text("placement", placement_name(variant.placement));
    if (variant.smt)
        put_text("smt", smt_name(variant.smt));
    close_group('}');
}

static void put_cost(struct summary cost)
{
    open_group("ns_per_call", '{');
    put_figure("median", cost.median);
    put_figure("min", cost.min);
    put_figure("p99", cost.p99);
    put_figure("ci_low", cost.ci_low);
    put_figure("ci_high", cost.ci_high);
    close_group('}');
}

static void put_cpu_time(double system_share)
{
    if (system_share < 0)
        return;
    open_group("cpu_time", '{');
    put_figure("user_share", 1 - system_share);
    put_figure("system_share", system_share);
    close_group('}');
}

static void put_resolution(struct resolution resolution)
{
    if (!resolution.claimed_ns && !resolution.observed_ns)
        return;
    open_group("resolution", '{');
    put_if_known("claimed_ns", resolution.claimed_ns);
    put_if_known("observed_ns", resolution.observed_ns);
    put_if_known("period_ns", resolution.period_ns);
    close_group('}');
}

static void put_cache(struct cache_figures cache)
{
    if (!cache.checks)
        return;
    open_group("cache", '{');
    put_figure("period_ns", cache.period_ns);
    if (cache.updater_cpu_share >= 0)
        put_share("updater_cpu_share", cache.updater_cpu_share);
    put_figure("stale_median_ns", cache.stale_median_ns);
    put_figure("stale_worst_ns", cache.stale_worst_ns);
    put_count("checks", cache.checks);
    put_count("backwards_within", cache.backwards_within);
    put_count("backwards_between", cache.backwards_between);
    put_share("outside_share", cache.outside_share);
    close_group('}');
}

static void put_weaknesses(bool busy, bool clocksource_changed)
{
    if (!busy && !clocksource_changed)
        return;
    open_group("weak", '[');
    if (busy)
        put_text(NULL, "busy");
    if (clocksource_changed)
        put_text(NULL, "clocksource-changed");
    close_group(']');
}

static void put_measurement(const struct measurement *measurement, const struct results *results)
{
    open_group(NULL, '{');
    put_text("language", "c");
    put_text("harness", "native");
    put_text("benchmark", measurement->benchmark);
    put_count("threads", measurement->team->workers);
    put_text("workers", worker_kind_name(measurement->team->kind));
    put_variant(measurement->team->variant);
    put_text("path", path_name(measurement->path));
    put_figure("calls_per_second", measurement->calls_per_second);
    put_cost(measurement->ns_per_call);
    put_cpu_time(measurement->system_share);
    put_resolution(measurement->resolution);
    put_cache(measurement->cache);
    put_study(&measurement->study);
    put_weaknesses(measurement->busy, results->clocksource_changed);
    close_group('}');
}

static void put_conditions(const struct results *results)
{
    open_group("conditions", '{');
    put_text("clocksource", *results->host.clocksource ? results->host.clocksource : NULL);
    put_count("allowed_cpus", results->host.cpu_count);
    if (results->host.quota_cpus)
        put_figure("quota_cpus", results->host.quota_cpus);
    else
        put_literal("quota_cpus", "null");
    put_count("workers", results->plan.most_workers);
    put_flag("gentle", results->plan.gentle);
    put_flag("pinned", results->pinned);
    put_count("rounds", results->rounds);
    put_flag("fresh_processes", results->executed);
    put_figure("planned_seconds", (double)results->plan.expected_ns / SECOND);
    put_figure("elapsed_seconds", (double)results->elapsed_ns / SECOND);
    close_group('}');
}

void print_json(const struct results *results)
{
    open_group(NULL, '{');
    open_group("measurements", '[');
    for (int index = 0; index < results->measurement_count; index++)
        put_measurement(&results->measurements[index], results);
    close_group(']');

    open_group("skipped", '[');
    for (const struct skip *skip = results->skipped; skip < results->skipped + results->skipped_count; skip++) {
        open_group(NULL, '{');
        put_text("what", skip->what);
        put_text("reason", skip->reason);
        close_group('}');
    }
    close_group(']');

    put_tail_conditions(&results->tail_conditions);
    put_health(&results->health, results->host.clocksource);
    if (results->rounds)
        put_conditions(results);
    close_group('}');
    putchar('\n');
}
