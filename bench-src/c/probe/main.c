// What an audit cannot learn from files: whether reading the time enters the kernel, and the kernel's NTP flag.
#include "probe.h"

#include <sys/timex.h>
#include <time.h>

static void read_time(uint64_t calls)
{
    for (struct timespec now; calls; calls--)
        clock_gettime(CLOCK_REALTIME, &now);
}

int main(void)
{
    program_name = "fleetclock-probe";
    const char *path = path_name(prove_path(&(struct benchmark){.name = "clock_gettime", .loop = read_time}));
    // With no mode bits set, adjtimex only reads.
    struct timex state = {0};
    const char *flag = adjtimex(&state) < 0 ? "unknown" : state.status & STA_UNSYNC ? "adrift" : "in-step";
    return printf("%s %s\n", path ? path : "unproved", flag) < 0;
}
