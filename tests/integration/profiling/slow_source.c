/* Preloaded, it stands in for a source that the vDSO cannot read: while the file SOURCE_FILE names hpet, the time
 * functions make system calls. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { CALLS_BETWEEN_LOOKS = 1 << 16 };

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static int (*real_gettimeofday)(struct timeval *, void *);

static inline int on_hpet(void)
{
    static _Thread_local unsigned calls __attribute__((tls_model("initial-exec")));
    static _Thread_local char initial __attribute__((tls_model("initial-exec")));
    if (calls++ % CALLS_BETWEEN_LOOKS == 0) {
        int file = open(SOURCE_FILE, O_RDONLY);
        if (read(file, &initial, 1) != 1)
            initial = 0;
        close(file);
    }
    return initial == 'h';
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!real_clock_gettime)
        real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    return on_hpet() ? (int)syscall(SYS_clock_gettime, clock, now) : real_clock_gettime(clock, now);
}

int gettimeofday(struct timeval *now, void *zone)
{
    if (!real_gettimeofday)
        real_gettimeofday = dlsym(RTLD_NEXT, "gettimeofday");
    return on_hpet() ? (int)syscall(SYS_gettimeofday, now, zone) : real_gettimeofday(now, zone);
}
