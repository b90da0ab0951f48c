// The CPUs that we may use, and the clocksource. `root` is "" except in tests.
#pragma once

#include "support.h"

enum { MAX_CPUS = 8192, CLOCKSOURCE_SIZE = 64 };

struct cpu {
    int id;
    int socket;
    int core; // the lowest id among its SMT siblings
};

struct host {
    struct cpu *cpus;
    int cpu_count;
    double quota_cpus;                  // 0 if there is none
    char clocksource[CLOCKSOURCE_SIZE]; // empty if unknown
};

struct host inspect_this_host(void);
struct host inspect_host(const char *root, const int *allowed_cpus, int count);
void read_clocksource(const char *root, char name[CLOCKSOURCE_SIZE]);

// Moves the calling thread to that CPU and keeps it there. False if the kernel refuses.
bool pin_caller(int cpu);

// True where all CPUs read one slow device, so that a tight loop delays every other reader on the host.
bool clocksource_is_fragile(const char *name);

// The tightest CPU quota of our cgroup and its ancestors, v1 or v2, or 0.
double read_quota_cpus(const char *root);
