// The check that runs each minute: what it sees, and what it remembers until the next one.
#pragma once

#include "cpus.h"
#include "probe.h"

#define STATE_FOLDER "/var/lib/fleetclock-watch"
// The kernel picks its source, and time daemons set the clock, within this time.
#define BOOTING_NS (120 * SECOND)

enum { NAME_SIZE = 64, TEXT_SIZE = 400 };

// The three clocks at one instant, in nanoseconds.
struct instant {
    int64_t wall, since_boot, awake;
};

// Lists are words with one space between them.
struct host {
    char boot[NAME_SIZE];
    char hardware[TEXT_SIZE];
    char current[NAME_SIZE]; // empty if the kernel does not show it
    char available[TEXT_SIZE];
    char persisted[NAME_SIZE]; // empty if the kernel is left to choose
    const char *persisted_by;
    const char *chosen_by; // NULL, or what shows that someone wanted the source in use
    char model[TEXT_SIZE];
    // Only those that bear on the clock.
    char flags[TEXT_SIZE], arguments[TEXT_SIZE];
    char makers[NAME_SIZE]; // aws, gcp or vmware
    bool in_container;
};

// What the kernel's log says. Times are on the `awake` clock, and 0 where there is no such line.
struct kernel_log {
    char verdict[TEXT_SIZE], cause[NAME_SIZE];
    int64_t verdict_at, switched_at;
    // The watchdog's near misses, and the time of the last.
    int64_t retries, skips, counted_to;
};

struct cost {
    double seconds;
    enum path path;
};

// Times are on the wall clock, and 0 for never.
struct state {
    char boot[NAME_SIZE], current[NAME_SIZE], available[TEXT_SIZE];
    struct instant checked;
    int64_t log_was_read, succeeded_at;
    char changed_from[NAME_SIZE], change_reason[TEXT_SIZE];
    int64_t changed_at;
    char verdict[TEXT_SIZE], cause[NAME_SIZE];
    int64_t lost_at;
    int64_t steps, stepped_at, step_ns;
    int64_t suspends, resumed_at, suspend_ns;
    char model[TEXT_SIZE], flags[TEXT_SIZE];
    int64_t retries, skips, counted_to; // the last is on the log's clock
    int64_t cpu_turn, cpu_offset_ns;
};

// What this check measured.
struct readings {
    struct cost cost;
    struct comparison cpus;
    struct ntp_state ntp;
};

// host.c. A `cause` is the one that the log gave, or empty.
void look_at_host(const char *root, const struct state *earlier, struct host *host);
const char *why_tsc_is_lost(const struct host *host, const char *cause); // a cause, "unknown", or NULL if it is not
bool was_lost_to_fault(const struct host *host, const char *why);
bool has_fallen_back(const struct host *host, const char *cause);

// kernel_log.c. False if the log is closed. It counts the near misses after `counted_to`, and without `current` does
// nothing else.
bool read_kernel_log(const char *root, const char *current, int64_t counted_to, struct kernel_log *log);

// clock.c
struct instant read_clocks(void);
struct cost measure_cost(void);
bool coarse_clock_enters_kernel(void);
struct comparison compare_clocks(const struct host *host, int most, int64_t turn);

// state.c. The first leaves zeros where there is no sound file.
void load_state(const char *folder, struct state *state);
bool save_state(const char *folder, const struct state *state);

// changes.c. Brings the state up to date, and tells the journal and the log of changes. False if that log failed.
// With no folder, nothing is written.
bool note_changes(const char *folder, const struct host *host, const struct kernel_log *log, struct instant now,
                  struct state *state);
void note_comparison(struct comparison cpus, struct state *state);

// verdict.c. Returns the exit status.
int give_verdict(const char *root, bool as_json);

// metrics.c. The caller frees the text.
enum format { PROMETHEUS, LINE_PROTOCOL };
char *format_metrics(enum format format, const struct host *host, const struct readings *readings,
                     const struct state *state, const char *problem);

// files.c
bool replace_file(const char *folder, const char *name, const char *text); // whole or not at all; sets errno
void remove_staged_copies(const char *folder, const char *name);
FILE *open_buffer(char **text, size_t *size);
void copy_printable(char *target, size_t size, const char *text);
void print_escaped(FILE *out, const char *text, const char *special);
bool is_one_of(const char *word, const char *const *list);
int place_of(const char *list, const char *word); // -1 if the list lacks it
bool has_word(const char *list, const char *word);
