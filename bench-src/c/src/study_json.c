#include "json.h"
#include "studies.h"

#include <math.h>

static void put_span(const struct span_load *load, const struct span_errors *errors)
{
    if (!load->load_ns && !errors->ages)
        return;
    open_group("span", '{');
    if (load->load_ns) {
        put_figure("load_ns", load->load_ns);
        put_figure("overhead_ns", load->overhead_ns);
        put_figure("short_load_ns", load->short_ns);
        put_figure("short_read_ns", load->short_read_ns);
    }
    for (int age = 0; age < errors->ages; age++)
        put_figure(span_ages[age].field, errors->ns[age]);
    close_group('}');
}

static void put_timeline(const struct tail *tail)
{
    put_figure("slot_ns", tail->slot_ns);
    open_group("timeline_ns", '[');
    for (int slot = 0; slot < TIMELINE_SLOTS; slot++) {
        if (tail->timeline_ns[slot] > 0)
            put_count(NULL, ceil(tail->timeline_ns[slot]));
        else
            put_literal(NULL, "null");
    }
    close_group(']');
    open_group("tick_slots", '[');
    for (int slot = 0; slot < TIMELINE_SLOTS; slot++)
        if (tail->slot_ticked[slot])
            put_count(NULL, slot);
    close_group(']');
}

static void put_tail(const struct study *study)
{
    const struct tail *tail = &study->tail;
    if (!tail->batches)
        return;
    open_group("tail", '{');
    put_count("batches", tail->batches);
    put_count("batch_calls", TAIL_CALLS);
    for (int index = 0; index < TAIL_PERCENTILES; index++)
        put_if_known(tail_percentiles[index].field, tail->percentile_ns[index]);
    put_figure("max_ns", tail->max_ns);
    put_count("ticks", tail->ticks);
    put_count("page_updates", tail->page_updates);
    if (tail->page_updates)
        put_figure("page_update_ns", tail->page_update_ns);
    put_count("tick_interrupts", tail->tick_interrupts);
    put_if_known("tick_interrupt_ns", tail->tick_interrupt_ns);
    put_count("other_interrupts", tail->other_interrupts);
    put_if_known("instructions", study->instructions);
    if (study->instructions > 0 && study->cache_misses >= 0)
        put_share("cache_misses", study->cache_misses);
    put_timeline(tail);
    close_group('}');
}

static void put_neighbours(const struct neighbours *neighbours)
{
    if (!neighbours->count)
        return;
    open_group("neighbours", '{');
    put_count("count", neighbours->count);
    put_figure("quiet_ns", neighbours->quiet_ns);
    put_figure("noisy_ns", neighbours->noisy_ns);
    put_figure("calls_per_second", neighbours->calls_per_second);
    close_group('}');
}

void put_study(const struct study *study)
{
    put_span(&study->load, &study->errors);
    put_tail(study);
    put_neighbours(&study->neighbours);
}

void put_tail_conditions(const struct tail_conditions *conditions)
{
    if (!conditions->hz)
        return;
    open_group("tails", '{');
    put_count("cpu", conditions->cpu);
    put_flag("pinned", conditions->pinned);
    put_flag("isolated", conditions->isolated);
    put_flag("nohz_full", conditions->nohz_full);
    put_text("governor", *conditions->governor ? conditions->governor : NULL);
    put_count("hz", conditions->hz);
    close_group('}');
}

static void put_faults(unsigned faults)
{
    static const char *const names[] = {"offset", "backward-steps", "wrong-rate", "rate-varies"};
    open_group("faults", '[');
    for (size_t bit = 0; bit < COUNT(names); bit++)
        if (faults >> bit & 1)
            put_text(NULL, names[bit]);
    close_group(']');
}

void put_health(const struct health *health, const char *reference)
{
    if (!health->checked)
        return;
    char summary[HEALTH_TEXT_SIZE];
    describe_health(health, summary, sizeof summary);
    open_group("counter", '{');
    put_text("verdict", health_verdict(health));
    put_faults(health->faults);
    put_text("summary", summary);
    put_text("reference", *reference ? reference : NULL);
    if (health->declared.has_invariant_bit)
        put_flag("invariant", health->declared.invariant);
    put_figure("frequency_hz", health->hz);
    if (health->declared.hz) {
        put_figure("declared_hz", health->declared.hz);
        put_text("declared_by", health->declared.by);
        put_figure("drift_ppm", health->drift_ppm);
        put_figure("drift_bound_ppm", health->drift_bound_ppm);
    }
    struct ntp_state ntp = read_ntp_state();
    if (ntp.in_step && ntp.correction_ppm)
        put_figure("kernel_ntp_ppm", -ntp.correction_ppm);
    put_figure("idle_busy_ppm", health->idle_busy_ppm);
    put_figure("idle_busy_bound_ppm", health->idle_busy_bound_ppm);
    put_count("cpus_checked", health->cpus_checked);
    if (health->cpus_checked > 1) {
        put_figure("offset_ns", health->offset_ns);
        put_figure("offset_low_ns", health->offset_low_ns);
        put_figure("offset_high_ns", health->offset_high_ns);
    }
    put_count("readings", health->readings);
    put_count("backward_steps", health->backward_steps);
    put_figure("largest_backward_ns", health->largest_backward_ns);
    close_group('}');
}
