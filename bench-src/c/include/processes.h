// Who made a call: what is known of the host's processes, in bounded memory, even after they have ended.
// It never reads a command line or an environment. Equal texts are one pointer, and NULL is what is not known.
#pragma once

#include "tracepoints.h"

struct program {
    const char *name, *cgroup;
};

struct caller {
    struct program program;
    const char *file; // whose code asked the kernel, apart from the C library's
    bool is_static;   // the program has no shared C library
    // The thread, or for a process that has only just begun, minus the id of the one that started it.
    int worker;
};

// Takes note of anything but a call.
void note_happening(const struct happening *happening);
struct caller identify_caller(const struct happening *call);

// How many CPUs a worker has kept busy without a rest since it was last asked, a turn ago. 0 if it did rest.
double restless_cpus(int worker, int64_t turn_ns);

struct running {
    struct program program;
    bool is_32_bit;
};

// Lists each program of each cgroup once, and returns how many there are.
int list_running(struct running *list, int most);
