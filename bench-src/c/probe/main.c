// What an audit cannot learn from files: whether reading the time enters the kernel, and the kernel's NTP state.
#include "probe.h"

#include <time.h>

static clockid_t clock_to_read;

static void read_time(uint64_t calls)
{
    for (struct timespec now; calls; calls--)
        clock_gettime(clock_to_read, &now);
}

static const char *path_of(clockid_t clock)
{
    clock_to_read = clock;
    const char *path = path_name(prove_path(&(struct benchmark){.name = "clock_gettime", .loop = read_time}));
    return path ? path : "unproved";
}

int main(void)
{
    program_name = "fleetclock-probe";
    const char *path = path_of(CLOCK_REALTIME), *coarse_path = path_of(CLOCK_REALTIME_COARSE);
    struct ntp_state ntp = read_ntp_state();
    const char *flag = !ntp.known ? "unknown" : ntp.in_step ? "in-step" : "adrift";
    return printf("%s %s %s %.3f\n", path, coarse_path, flag, ntp.correction_ppm) < 0;
}
