// One look at the host, told to a person or as JSON. It writes no file.
#define _GNU_SOURCE
#include "advice.h"
#include "rules.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The exit statuses, as node-problem-detector reads them.
enum outcome { SOUND, PROBLEM, UNKNOWN };
// The child adds this to its outcome, so that no failure can pass for one.
enum { ANSWERED = 20 };
enum { CPUS_COMPARED = 16, LIMIT_SECONDS = 20, MAX_NOTES = 3 };
#define HOUR (3600 * SECOND)
#define UNFINISHED "The check failed, or did not finish in time."

struct notes {
    char texts[MAX_NOTES][TEXT_SIZE];
    int count;
};

struct report {
    enum outcome outcome;
    char summary[TEXT_SIZE], advice[NAME_SIZE * 2 + SENTENCE_SIZE];
    struct host host;
    struct kernel_log log;
    struct cost cost;
    struct judgement judgement;
    struct notes warnings, unseen;
};

#define NOTE(notes, ...) snprintf((notes).texts[(notes).count++], TEXT_SIZE, __VA_ARGS__)

// Reads the log, or else takes the line that an installed watch has kept.
static void read_log(const char *root, const struct state *state, struct report *report)
{
    struct kernel_log *log = &report->log;
    if (!read_kernel_log(root, report->host.current, read_clocks().awake - HOUR, log))
        NOTE(report->unseen, "The kernel's log, which takes root, or CAP_SYSLOG in a container.");
    if (!*log->verdict && !strcmp(state->boot, report->host.boot)) {
        strcpy(log->verdict, state->verdict);
        strcpy(log->cause, state->cause);
    }
    if (log->retries + log->skips >= WARNING_NEAR_MISSES)
        NOTE(report->warnings,
             "The kernel's watchdog retried or skipped %" PRId64
             " reads in the last hour. Check for stalls, and for a busy hypervisor.",
             log->retries + log->skips);
}

// chrony also works off an offset through the kernel's rate, so only it knows how much of that is the source's error.
static double read_error_ppm(const char *root)
{
    double error = -read_ntp_state().correction_ppm;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/run/chrony", root);
    if (fabs(error) < WARNING_PPM || access(folder, F_OK))
        return error;
    FILE *chrony = popen("timeout 3 chronyc -n -c tracking 2>/dev/null | cut -d, -f8", "r");
    if (!chrony)
        return error;
    double answer;
    if (fscanf(chrony, "%lf", &answer) == 1 && fabs(answer) < 1e6)
        error = answer;
    pclose(chrony);
    return error;
}

static void sum_up(struct report *report)
{
    const struct judgement *judgement = &report->judgement;
    const char *current = report->host.current, *summary = judgement->findings[0].message;
    if (has_word("unseen booting flags-unknown", judgement->rule)) {
        report->outcome = UNKNOWN, summary = judgement->reasons;
    } else if (judgement->finding_count) {
        report->outcome = PROBLEM;
    } else if (report->cost.path == PATH_UNPROVED) {
        report->outcome = UNKNOWN, summary = "No fault was found, but reading the time may enter the kernel.";
    }
    if (report->outcome == SOUND)
        snprintf(report->summary, TEXT_SIZE, "No fault was found on %s%s%s.", current,
                 report->warnings.count ? ", with an early warning" : "",
                 report->unseen.count ? ", but not all was seen" : "");
    else
        copy_printable(report->summary, TEXT_SIZE, summary);

    if (!strcmp(judgement->action, "investigate"))
        snprintf(report->advice, sizeof report->advice, "Investigate. %s", judgement->reasons);
    else
        snprintf(report->advice, sizeof report->advice, "%s %s. %s",
                 strcmp(judgement->action, "keep") ? "Switch to" : "Keep", judgement->clocksource, judgement->reasons);
}

static void look(const char *root, struct report *report)
{
    char state_folder[PATH_MAX], offset_fault[TEXT_SIZE];
    snprintf(state_folder, sizeof state_folder, "%s" STATE_FOLDER, root);
    struct state state;
    load_state(state_folder, &state);
    look_at_host(root, &state, &report->host);
    read_log(root, &state, report);
    report->cost = measure_cost();
    if (report->cost.path == PATH_UNPROVED)
        NOTE(report->unseen, "The path of a clock read, which takes a seccomp filter.");

    struct situation seen = {
        .host = &report->host,
        .tsc_lost = why_tsc_is_lost(&report->host, report->log.cause),
        .path = report->cost.path,
        .lacks_vdso = report->cost.path == PATH_SYSCALL && coarse_clock_enters_kernel(),
        .error_ppm = read_error_ppm(root),
    };
    long ppm = lrint(fabs(seen.error_ppm));
    if (ppm > WARNING_PPM && ppm < MAX_FREQUENCY_PPM)
        NOTE(report->warnings, "The clock's rate is corrected by %ld ppm, and most time daemons stop at %d.", ppm,
             MAX_FREQUENCY_PPM);
    struct comparison cpus = compare_clocks(&report->host, CPUS_COMPARED, 0);
    if (cpus.offset_ns > WARNING_OFFSET_NS) {
        snprintf(offset_fault, sizeof offset_fault, "CPU %d's clock is at least %" PRId64 " ns from the first CPU's.",
                 cpus.offset_cpu, cpus.offset_ns);
        seen.offset_fault = offset_fault;
    }
    judge(&seen, &report->judgement);
    sum_up(report);
}

static void print_text(const struct report *report)
{
    static const char *const OUTCOMES[] = {"sound", "problem", "could not tell"};
    static const char *const PATHS[] = {"not proved", "no kernel code", "the vDSO", "a system call"};
    const struct host *host = &report->host;
    printf("%s: %s\n", OUTCOMES[report->outcome], report->summary);
    if (*host->current)
        printf("Source:  %s (offered: %s)\n", host->current, host->available);
    printf("Cost:    %.0f ns for gettimeofday\n", report->cost.seconds * SECOND);
    printf("Path:    %s\n", PATHS[report->cost.path]);
    if (*report->log.verdict)
        printf("Kernel:  %s\n", report->log.verdict);
    for (int index = 1; index < report->judgement.finding_count; index++)
        printf("Also:    %s\n", report->judgement.findings[index].message);
    for (int index = 0; index < report->warnings.count; index++)
        printf("Warning: %s\n", report->warnings.texts[index]);
    for (int index = 0; index < report->unseen.count; index++)
        printf("Unseen:  %s\n", report->unseen.texts[index]);
    printf("Advice:  %s\n", report->advice);
}

// What is not known is null.
static void print_string(const char *before, const char *text)
{
    fputs(before, stdout);
    if (!text || !*text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    print_escaped(stdout, text, "\\\"");
    putchar('"');
}

static void print_notes(const char *name, const struct notes *notes)
{
    printf(",\"%s\":[", name);
    for (int index = 0; index < notes->count; index++)
        print_string(index ? "," : "", notes->texts[index]);
    putchar(']');
}

static void print_json(const struct report *report)
{
    static const char *const OUTCOMES[] = {"sound", "problem", "unknown"};
    const struct judgement *judgement = &report->judgement;
    print_string("{\"schema\":1,\"verdict\":", OUTCOMES[report->outcome]);
    print_string(",\"summary\":", report->summary);
    print_string(",\"clocksource\":", report->host.current);
    fputs(",\"available\":[", stdout);
    char available[TEXT_SIZE];
    strcpy(available, report->host.available);
    for (char *name = strtok(available, " "); name; name = strtok(NULL, " "))
        print_string(name == available ? "" : ",", name);
    printf("],\"ns_per_call\":%.1f", report->cost.seconds * SECOND);
    print_string(",\"path\":", path_name(report->cost.path));
    print_string(",\"kernel_log\":", report->log.verdict);
    fputs(",\"findings\":[", stdout);
    for (int index = 0; index < judgement->finding_count; index++) {
        print_string(index ? ",{\"id\":" : "{\"id\":", judgement->findings[index].id);
        print_string(",\"message\":", judgement->findings[index].message);
        putchar('}');
    }
    putchar(']');
    print_notes("warnings", &report->warnings);
    print_notes("unseen", &report->unseen);
    print_string(",\"advice\":{\"action\":", judgement->action);
    print_string(",\"clocksource\":", judgement->clocksource);
    print_string(",\"rule\":", judgement->rule);
    print_string(",\"sentence\":", report->advice);
    puts("}}");
}

int give_verdict(const char *root, bool as_json)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (!child) {
        alarm(LIMIT_SECONDS);
        static struct report report;
        look(root, &report);
        (as_json ? print_json : print_text)(&report);
        exit(ANSWERED + (fflush(stdout) ? UNKNOWN : report.outcome));
    }
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) >= ANSWERED)
        return WEXITSTATUS(status) - ANSWERED;
    puts(as_json ? "{\"schema\":1,\"verdict\":\"unknown\",\"summary\":\"" UNFINISHED "\"}"
                 : "could not tell: " UNFINISHED);
    return UNKNOWN;
}
