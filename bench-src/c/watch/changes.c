// What has happened since the last check. Each event goes to the journal, and to the log that audit reads.
#include "rules.h"
#include "watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Slewing moves the wall clock and the time since boot alike, so any gap between them is a step.
#define LEAST_JUMP_NS (100 * MILLISECOND)
// Of each kind, so that a clock that steps each minute cannot push out the loss of the TSC.
enum { EVENTS_KEPT = 20, LINE_SIZE = 4 * TEXT_SIZE };

struct event {
    const char *kind;
    int64_t at;
    const char *from, *to, *reason;
    int64_t size_ns;
};

static void print_text(FILE *out, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    fprintf(out, ",\"%s\":\"", key);
    print_escaped(out, text, "\\\"");
    fputc('"', out);
}

static void copy_earlier_events(const char *folder, const char *start, FILE *out)
{
    FILE *file = open_text("%s/changes", folder);
    if (!file)
        return;
    char line[LINE_SIZE];
    int of_this_kind = 0;
    while (fgets(line, sizeof line, file))
        of_this_kind += !strncmp(line, start, strlen(start));
    rewind(file);
    while (fgets(line, sizeof line, file)) {
        bool is_too_old = !strncmp(line, start, strlen(start)) && of_this_kind-- >= EVENTS_KEPT;
        if (!is_too_old && *line == '{' && strchr(line, '\n'))
            fputs(line, out);
    }
    fclose(file);
}

static bool log_event(const char *folder, const char *boot, struct event event)
{
    if (!folder)
        return true;
    char start[NAME_SIZE], *text;
    size_t size;
    snprintf(start, sizeof start, "{\"event\":\"%s\"", event.kind);
    FILE *out = open_buffer(&text, &size);
    copy_earlier_events(folder, start, out);
    fprintf(out, "%s,\"time\":%" PRId64, start, event.at / SECOND);
    print_text(out, "boot", boot);
    print_text(out, "from", event.from);
    print_text(out, "to", event.to);
    print_text(out, "reason", event.reason);
    if (event.size_ns)
        fprintf(out, ",\"seconds\":%.3f", (double)event.size_ns / SECOND);
    fputs("}\n", out);
    fclose(out);
    bool logged = replace_file(folder, "changes", text);
    free(text);
    return logged;
}

// The log's own clock drifts over weeks, so a line is held to the span in which it must have been written.
static int64_t wall_time_of(int64_t logged_at, int64_t not_before, struct instant now)
{
    int64_t at = logged_at && logged_at < now.awake ? logged_at : now.awake;
    return now.wall - (now.awake - (at > not_before ? at : not_before));
}

static bool note_jumps(const char *folder, struct instant now, struct state *state)
{
    struct instant before = state->checked;
    int64_t step = (now.wall - now.since_boot) - (before.wall - before.since_boot);
    int64_t suspend = (now.since_boot - now.awake) - (before.since_boot - before.awake);
    bool logged = true;
    if (llabs(step) > LEAST_JUMP_NS && before.since_boot > BOOTING_NS) {
        state->steps++, state->stepped_at = now.wall, state->step_ns = step;
        fprintf(stderr, "The wall clock was stepped by %+.3f s.\n", (double)step / SECOND);
        logged &= log_event(folder, state->boot, (struct event){"step", now.wall, .size_ns = step});
    }
    if (suspend > LEAST_JUMP_NS) {
        state->suspends++, state->resumed_at = now.wall, state->suspend_ns = suspend;
        fprintf(stderr, "The host was suspended for %.3f s.\n", (double)suspend / SECOND);
        logged &= log_event(folder, state->boot, (struct event){"suspend", now.wall, .size_ns = suspend});
    }
    return logged;
}

static bool note_verdict(const char *folder, const struct kernel_log *log, int64_t at, struct state *state)
{
    strcpy(state->verdict, log->verdict);
    strcpy(state->cause, log->cause);
    state->lost_at = at;
    fprintf(stderr, "The kernel has given up on the TSC: %s\n", log->verdict);
    return log_event(folder, state->boot, (struct event){"tsc_lost", at, .reason = log->verdict});
}

static bool note_switch(const char *folder, const char *to, const char *reason, int64_t at, struct state *state)
{
    strcpy(state->changed_from, state->current);
    strcpy(state->change_reason, reason);
    state->changed_at = at;
    // The first check ever knows when the source was chosen, but has seen no change.
    if (!*state->current)
        return true;
    fprintf(stderr, "The clocksource changed from %s to %s.\n", state->current, to);
    return log_event(folder, state->boot, (struct event){"source", at, state->current, to, reason, 0});
}

bool note_changes(const char *folder, const struct host *host, const struct kernel_log *log, struct instant now,
                  struct state *state)
{
    bool logged = true, same_boot = state->checked.wall && !strcmp(state->boot, host->boot);
    int64_t not_before = same_boot ? state->checked.awake : 0;
    if (same_boot) {
        logged &= note_jumps(folder, now, state);
    } else {
        strcpy(state->boot, host->boot);
        *state->verdict = *state->cause = '\0';
        state->lost_at = state->log_was_read = state->cpu_offset_ns = 0;
    }
    state->retries += log->retries;
    state->skips += log->skips;
    state->counted_to = log->counted_to;

    bool is_new_verdict = *log->verdict && !*state->verdict;
    if (is_new_verdict) {
        // A log that was closed at the last check may have held the line already.
        int64_t at = wall_time_of(log->verdict_at, state->log_was_read ? not_before : 0, now);
        logged &= note_verdict(folder, log, at, state);
    }

    if (*host->current && strcmp(host->current, BOOT_STAND_IN)) {
        bool is_known = *state->current || log->switched_at;
        if (is_known && strcmp(host->current, state->current)) {
            bool at_boot = !same_boot && log->switched_at < BOOTING_NS;
            // The kernel logs its verdict a moment before it switches, and a check can fall between the two.
            bool by_verdict = *state->verdict && (is_new_verdict || now.wall - state->lost_at < BOOTING_NS);
            const char *reason = by_verdict ? state->verdict : at_boot ? "boot" : "";
            int64_t at = wall_time_of(at_boot && !log->switched_at ? 1 : log->switched_at, not_before, now);
            logged &= note_switch(folder, host->current, reason, at, state);
        }
        strcpy(state->current, host->current);
    }
    strcpy(state->available, host->available);
    strcpy(state->model, host->model);
    strcpy(state->flags, host->flags);
    state->checked = now;
    return logged;
}

void note_comparison(struct comparison cpus, struct state *state)
{
    bool was_off = state->cpu_offset_ns > WARNING_OFFSET_NS, is_off = cpus.offset_ns > WARNING_OFFSET_NS;
    // On a busy host, the bounds may be too wide to show the offset again, or to rule it out.
    if (was_off && !is_off && (!cpus.cpus || cpus.bound_ns >= state->cpu_offset_ns))
        return;
    if (is_off && !was_off)
        fprintf(stderr, "CPU %d's clock is at least %" PRId64 " ns from the first CPU's.\n", cpus.offset_cpu,
                cpus.offset_ns);
    state->cpu_offset_ns = cpus.offset_ns;
    // CPUs that disagree are compared again, until they agree.
    state->cpu_turn += !is_off;
}
