#include "events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct event event)
{
    // A pinned event is counted all the time or not at all, and never estimated.
    enum { PINNED = 1 << 2, EXCLUDE_KERNEL = 1 << 5, EXCLUDE_HYPERVISOR = 1 << 6 };
    const struct {
        uint32_t type, size;
        uint64_t config, sampling[3], flags, rest[2];
    } attributes = {
        .type = event.type,
        .size = sizeof attributes,
        .config = event.config,
        .flags = PINNED | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR,
    };
    return syscall(SYS_perf_event_open, &attributes, 0L, -1L, -1L, 0L);
}

const char *events_obstacle(void)
{
    int counter = open_event(INSTRUCTIONS);
    if (counter >= 0) {
        close(counter);
        return NULL;
    }
    return errno == EACCES || errno == EPERM
               ? "the CPU's performance counters are closed to this user; see kernel.perf_event_paranoid"
               : "this CPU or hypervisor offers no performance counters";
}

double events_per_call(struct event event, void (*loop)(uint64_t calls), uint64_t calls)
{
    int counter = open_event(event);
    if (counter < 0)
        return -1;
    uint64_t before = 0, after = 0;
    bool counted = read(counter, &before, sizeof before) == sizeof before;
    loop(calls);
    counted &= read(counter, &after, sizeof after) == sizeof after;
    close(counter);
    return counted ? (double)(after - before) / calls : -1;
}
