// The check that runs each minute: what it sees, and what it remembers until the next one.
#pragma once

#include "probe.h"

#define STATE_FOLDER "/var/lib/fleetclock-watch"

enum { NAME_SIZE = 64, TEXT_SIZE = 400 };

// The three clocks at one instant, in nanoseconds.
struct instant {
    int64_t wall, since_boot, awake;
};

struct host {
    char boot[NAME_SIZE];
    char hardware[TEXT_SIZE];
    char current[NAME_SIZE]; // empty if the kernel does not show it
    char available[TEXT_SIZE];
    char persisted[NAME_SIZE]; // empty if the kernel is left to choose
    const char *persisted_by;
    bool tsc_disabled, promises_tsc;
};

// What the kernel's log says. Times are on the `awake` clock, and 0 where there is no such line.
struct kernel_log {
    char verdict[TEXT_SIZE], cause[NAME_SIZE];
    int64_t verdict_at, switched_at;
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
};

// host.c
void look_at_host(const char *root, struct host *host);
bool has_fallen_back(const struct host *host, const char *cause);

// kernel_log.c. False if the log is closed. With no `log` to fill, it only finds that out.
bool read_kernel_log(const char *root, const char *current, struct kernel_log *log);

// clock.c
struct instant read_clocks(void);
struct cost measure_cost(void);

// state.c. The first leaves zeros where there is no sound file.
void load_state(const char *folder, struct state *state);
bool save_state(const char *folder, const struct state *state);

// changes.c. Brings the state up to date, and tells the journal and the log of changes. False if that log failed.
// With no folder, nothing is written.
bool note_changes(const char *folder, const struct host *host, const struct kernel_log *log, struct instant now,
                  struct state *state);

// metrics.c. The caller frees the text.
enum format { PROMETHEUS, LINE_PROTOCOL };
char *format_metrics(enum format format, const struct host *host, struct cost cost, const struct state *state,
                     const char *problem);

// files.c
bool replace_file(const char *folder, const char *name, const char *text); // whole or not at all; sets errno
void remove_staged_copies(const char *folder, const char *name);
FILE *open_buffer(char **text, size_t *size);
void copy_printable(char *target, size_t size, const char *text);
void print_escaped(FILE *out, const char *text, const char *special);
