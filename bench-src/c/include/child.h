// Child processes that cannot outlive us or keep us waiting.
#pragma once

#include "support.h"

#include <sys/types.h>

// fork(), with the child killed when its parent ends.
pid_t fork_bound(void);

struct child {
    pid_t pid; // 0 in the child itself
    int socket;
    int64_t deadline;
};

struct child start_child(int64_t time_limit_ns);

// Either side may call these. False if the other side ended or the deadline passed.
bool send_bytes(const struct child *child, const void *bytes, size_t size);
bool receive_bytes(const struct child *child, void *bytes, size_t size);

enum { CHILD_TIMED_OUT = -1 };

// Waits for the child, kills it at the deadline, and returns its wait status or CHILD_TIMED_OUT.
int finish_child(const struct child *child);
