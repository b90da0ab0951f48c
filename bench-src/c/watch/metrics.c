// One list of figures, written for Prometheus or as line protocol. What is not known is left out.
#include "watch.h"

#include <math.h>
#include <string.h>

struct writer {
    enum format format;
    FILE *out;
    char separator; // before the next field of line protocol
};

struct label {
    const char *name, *value;
};

static void describe(struct writer *writer, const char *name, const char *ending, const char *help)
{
    bool is_counter = strstr(name, "_total");
    fprintf(writer->out, "# HELP fleetclock_%s%s %s\n", name, ending, help);
    fprintf(writer->out, "# TYPE fleetclock_%s%s %s\n", name, ending, is_counter ? "counter" : "gauge");
    fprintf(writer->out, "fleetclock_%s%s", name, ending);
}

static void figure(struct writer *writer, const char *name, double value, const char *help)
{
    if (writer->format == PROMETHEUS) {
        describe(writer, name, "", help);
        fprintf(writer->out, " %.13g\n", value);
    } else {
        fprintf(writer->out, "%c%s=%.13g", writer->separator, name, value);
        writer->separator = ',';
    }
}

static void duration(struct writer *writer, const char *name, int64_t ns, const char *help)
{
    figure(writer, name, (double)(ns / MILLISECOND) / 1000, help);
}

// The labels of an info metric become text fields, named after both.
static void info(struct writer *writer, const char *name, const char *help, const struct label *labels)
{
    if (writer->format == PROMETHEUS)
        describe(writer, name, "_info", help);
    for (const struct label *label = labels; label->name; label++) {
        if (writer->format == PROMETHEUS)
            fprintf(writer->out, "%c%s=\"", label == labels ? '{' : ',', label->name);
        else
            fprintf(writer->out, "%c%s_%s=\"", writer->separator, name, label->name);
        print_escaped(writer->out, label->value, "\\\"");
        fputc('"', writer->out);
        writer->separator = ',';
    }
    if (writer->format == PROMETHEUS)
        fputs("} 1\n", writer->out);
}

#define LABELS(...) ((const struct label[]){__VA_ARGS__, {NULL, NULL}})

static void write_source(struct writer *to, const struct host *host, const struct state *state)
{
    info(to, "clocksource", "The source in use, those on offer, and the machine and processor.",
         LABELS({"current", host->current}, {"available", host->available}, {"hardware", host->hardware}));
    figure(to, "clocksource_fell_back", has_fallen_back(host, state->cause),
           "1 if the host runs on a slow source, or its kernel has found fault with the TSC.");
    if (*host->persisted) {
        info(to, "clocksource_persisted", "The source that the host is set to run, and by what.",
             LABELS({"name", host->persisted}, {"by", host->persisted_by}));
        figure(to, "clocksource_runs_persisted", !strcmp(host->persisted, host->current),
               "1 if the source in use is the persisted one.");
    }
    if (state->changed_at) {
        duration(to, "clocksource_last_change_timestamp_seconds", state->changed_at, "When the source last changed.");
        info(to, "clocksource_last_change", "The source before that change, and the kernel's reason if it gave one.",
             LABELS({"from", state->changed_from}, {"reason", state->change_reason}));
    }
    if (*state->verdict) {
        duration(to, "tsc_lost_timestamp_seconds", state->lost_at, "When the kernel gave up on the TSC in this boot.");
        info(to, "tsc_lost", "Why it gave up, and the line that it logged.",
             LABELS({"cause", state->cause}, {"reason", state->verdict}));
    }
}

static void write_clock(struct writer *to, struct cost cost, const struct state *state)
{
    figure(to, "clock_read_seconds", (int64_t)(cost.seconds * 1e11) / 1e11, "What one call of gettimeofday costs.");
    if (cost.path != PATH_UNPROVED)
        figure(to, "clock_read_enters_kernel", cost.path == PATH_SYSCALL, "1 if that call makes a system call.");
    figure(to, "clock_steps_total", state->steps, "Checks that found the wall clock stepped by over 0.1 s.");
    if (state->steps) {
        duration(to, "clock_last_step_timestamp_seconds", state->stepped_at, "When the last step was found.");
        duration(to, "clock_last_step_seconds", state->step_ns, "Its size, which is negative for a step back.");
    }
    figure(to, "suspends_total", state->suspends, "Checks that found that the host had been suspended.");
    if (state->suspends) {
        duration(to, "last_suspend_timestamp_seconds", state->resumed_at, "When the last suspend was found.");
        duration(to, "last_suspend_seconds", state->suspend_ns, "How long it lasted.");
    }
}

static void write_early_signs(struct writer *to, const struct readings *readings, const struct state *state)
{
    if (state->log_was_read) {
        figure(to, "watchdog_retries_total", state->retries, "Reads that the kernel's watchdog logged as retried.");
        figure(to, "watchdog_skips_total", state->skips, "Checks that the kernel's watchdog logged as skipped.");
    }
    if (readings->cpus.cpus) {
        figure(to, "cpu_offset_seconds", state->cpu_offset_ns / 1e9, "The offset that is proved between CPUs' clocks.");
        figure(to, "cpu_offset_bound_seconds", readings->cpus.bound_ns / 1e9,
               "The largest offset that the last comparison could not rule out.");
    }
    if (readings->ntp.known)
        figure(to, "clock_correction_ppm", round(readings->ntp.correction_ppm * 1000) / 1000,
               "How much the kernel speeds the clock up, as a time daemon has told it to.");
}

static void write_tag(FILE *out, const char *name, const char *value)
{
    if (*value)
        fprintf(out, ",%s=", name);
    print_escaped(out, value, ", =");
}

char *format_metrics(enum format format, const struct host *host, const struct readings *readings,
                     const struct state *state, const char *problem)
{
    char *text;
    size_t size;
    struct writer writer = {format, open_buffer(&text, &size), ' '};
    if (format == LINE_PROTOCOL) {
        fputs("timer_watch", writer.out);
        write_tag(writer.out, "clocksource", host->current);
        write_tag(writer.out, "hardware", host->hardware);
    }
    if (*host->current)
        write_source(&writer, host, state);
    write_clock(&writer, readings->cost, state);
    write_early_signs(&writer, readings, state);
    figure(&writer, "watch_success", !problem, "1 if the last check could read and keep all that it needs.");
    duration(&writer, "watch_last_success_timestamp_seconds", state->succeeded_at, "When one last could, or 0.");
    if (problem)
        info(&writer, "watch_problem", "What the last check could not do.", LABELS({"name", problem}));
    // It has no time: by a clock that has jumped, the point would lie outside every alert's window.
    if (format == LINE_PROTOCOL)
        fputc('\n', writer.out);
    fclose(writer.out);
    return text;
}
