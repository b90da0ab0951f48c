// The kernel's tracepoints for the time system calls. All is held by file descriptors, and so ends with the process.
#pragma once

#include "support.h"

enum time_call { CLOCK_GETTIME, GETTIMEOFDAY, TIME, TIME_CALLS };
enum { MAX_ADDRESSES = 18 };

// Something that happened on the host.
struct happening {
    enum { CALLED, FORKED, EXECUTED, RENAMED, MAPPED, EXITED, LOST_TRACK, UNINTERESTING } kind;
    int64_t time;
    int pid, tid, parent;
    const char *name; // of the program, or of the mapped file
    uint64_t start, end;
    // Of a call. The addresses are where it was made, and then whatever may be a return address.
    int cpu; // counts the online CPUs from 0
    enum time_call call;
    int clock_id;
    uint64_t addresses[MAX_ADDRESSES];
    int address_count;
};

// Begins to follow the processes, which slows no system call. Returns NULL, or the reason why it cannot.
const char *follow_processes(void);
int followed_cpus(void);

// While we listen, every system call on the host is slower. One call in `periods` of each kind is a happening.
const char *start_listening(const uint64_t periods[TIME_CALLS]);
// Returns the moment at which the slowdown ended. The kernel keeps us waiting for a while after that.
int64_t stop_listening(void);

// The calls a second on that CPU, counted exactly, since the last time that this was asked or listening began.
double read_call_rate(int cpu, enum time_call call);

// The oldest that has not been given yet. It is valid until the next.
bool next_happening(struct happening *happening);
