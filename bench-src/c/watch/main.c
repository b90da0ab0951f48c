// One check. It says nothing unless something has changed or failed.
#define _GNU_SOURCE
#include "watch.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define USAGE                                                                                                          \
    "usage: watch [--verdict [--json] | --textfile-dir FOLDER] [--root FOLDER]\n"                                      \
    "  --verdict       say what is wrong and what to do. Exit 0: sound, 1: a problem, 2: could not tell\n"             \
    "  --json          print the verdict as JSON\n"                                                                    \
    "  --textfile-dir  write fleetclock.prom and fleetclock.influx there. With neither, print the figures\n"           \
    "  --root          find /sys, /proc, /dev and /var below this folder"

// Less than the minute between checks, so that they cannot pile up.
enum { LIMIT_SECONDS = 45, MAX_FOLDER_LENGTH = 1024 };
// Each costs up to a millisecond of CPU, so the CPUs take turns.
enum { CPUS_COMPARED = 2 };

static const char *const OUTPUTS[] = {[PROMETHEUS] = "fleetclock.prom", [LINE_PROTOCOL] = "fleetclock.influx"};
static char output_paths[COUNT(OUTPUTS)][PATH_MAX];
static const char *root = "", *textfile_folder, *problem;
static int wants_verdict, wants_json;
static pid_t checker;

// Yesterday's figures would look healthy. Missing ones raise the alert for a silent host.
static void withdraw_outputs(void)
{
    if (textfile_folder && getpid() == checker)
        for (size_t format = 0; format < COUNT(OUTPUTS); format++)
            unlink(output_paths[format]);
}

static void give_up(int number)
{
    (void)number;
    static const char message[] = "fleetclock-watch: the check did not finish in time. Check the disk and the load.\n";
    withdraw_outputs();
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_FAILURE);
}

// The first problem is the one that the metrics name.
static void complain(const char *name, const char *what, const char *place, const char *fix)
{
    fprintf(stderr, "%s: cannot %s %s: %s. %s\n", program_name, what, place, strerror(errno), fix);
    problem = problem ? problem : name;
}

static void parse_options(int count, char **words)
{
    const struct option options[] = {{"textfile-dir", required_argument, NULL, 't'},
                                     {"root", required_argument, NULL, 'r'},
                                     {"verdict", no_argument, &wants_verdict, true},
                                     {"json", no_argument, &wants_json, true},
                                     {"help", no_argument, NULL, 'h'},
                                     {0}};
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        if (option == 'h')
            exit(puts(USAGE) < 0);
        if (option == '?')
            fail(EXIT_USAGE, USAGE);
        if (!option)
            continue;
        if (!*optarg || strlen(optarg) > MAX_FOLDER_LENGTH)
            fail(EXIT_USAGE, "a folder's name must have 1 to %d bytes", MAX_FOLDER_LENGTH);
        *(option == 't' ? &textfile_folder : &root) = optarg;
    }
    if (optind < count)
        fail(EXIT_USAGE, USAGE);
    if (wants_json && !wants_verdict)
        fail(EXIT_USAGE, "--json is for the verdict. Add --verdict.");
    if (wants_verdict && textfile_folder)
        fail(EXIT_USAGE, "--verdict writes no file. Run it apart from --textfile-dir.");
    for (size_t format = 0; textfile_folder && format < COUNT(OUTPUTS); format++)
        snprintf(output_paths[format], PATH_MAX, "%s/%s", textfile_folder, OUTPUTS[format]);
}

// Waits for any other check. Whoever can open a file can lock it, so this one is private.
static bool take_turn(const char *state_folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.2048s/lock", state_folder);
    umask(022);
    mkdir(state_folder, 0755);
    int lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX))
        return false;
    remove_staged_copies(state_folder, "*");
    for (size_t format = 0; format < COUNT(OUTPUTS); format++)
        remove_staged_copies(textfile_folder, OUTPUTS[format]);
    return true;
}

static void write_outputs(const struct host *host, const struct readings *readings, const struct state *state)
{
    for (size_t format = 0; format < COUNT(OUTPUTS); format++) {
        char *text = format_metrics(format, host, readings, state, problem);
        if (!replace_file(textfile_folder, OUTPUTS[format], text))
            fail(EXIT_FAILURE, "cannot write %s: %s. Free some space there, or run the watch playbook again.",
                 output_paths[format], strerror(errno));
        free(text);
    }
}

int main(int count, char **words)
{
    program_name = "fleetclock-watch";
    parse_options(count, words);
    keep_off_isolated_cpus(root);
    if (wants_verdict)
        return give_verdict(root, wants_json);
    checker = getpid();
    before_failing = withdraw_outputs;
    signal(SIGALRM, give_up);
    signal(SIGXFSZ, SIG_IGN);
    alarm(LIMIT_SECONDS);

    char state_folder[PATH_MAX];
    snprintf(state_folder, sizeof state_folder, "%s" STATE_FOLDER, root);
    bool keeps_state = textfile_folder && take_turn(state_folder);
    if (textfile_folder && !keeps_state)
        complain("state", "lock", state_folder, "Run as root, and check the disk.");
    struct state state;
    load_state(state_folder, &state);

    struct host host;
    look_at_host(root, &state, &host);
    if (!*host.current) {
        errno = ENOENT;
        complain("sysfs", "read", "the clocksource in /sys", "Sandboxes hide it; watch their host.");
    }
    // A verdict always shows in the list of sources, so the log, which may be long, is searched for one only then.
    bool same_boot = !strcmp(state.boot, host.boot);
    bool looks_the_same = state.log_was_read && same_boot && !strcmp(state.current, host.current) &&
                          !strcmp(state.available, host.available);
    struct kernel_log log;
    bool log_is_open =
        read_kernel_log(root, looks_the_same ? NULL : host.current, same_boot ? state.counted_to : 0, &log);
    if (!log_is_open)
        complain("kernel_log", "read", "the kernel's log", "Run as root, and in a container, with CAP_SYSLOG.");

    struct readings readings = {.cost = measure_cost(), .ntp = read_ntp_state()};
    readings.cpus = compare_clocks(&host, CPUS_COMPARED, state.cpu_turn);
    if (!note_changes(keeps_state ? state_folder : NULL, &host, &log, read_clocks(), &state))
        complain("state", "log a change in", state_folder, "Free some space there.");
    note_comparison(readings.cpus, &state);
    state.log_was_read = log_is_open;
    int64_t earlier_success = state.succeeded_at;
    if (!problem)
        state.succeeded_at = state.checked.wall;
    // A change that could not be logged is found again by the next check, if this one's state is dropped.
    if (keeps_state && (!problem || strcmp(problem, "state")) && !save_state(state_folder, &state)) {
        complain("state", "write to", state_folder, "Free some space there.");
        state.succeeded_at = earlier_success;
    }

    if (textfile_folder)
        write_outputs(&host, &readings, &state);
    else
        fputs(format_metrics(PROMETHEUS, &host, &readings, &state, problem), stdout);
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}
