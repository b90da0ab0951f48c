// Preloaded into the watch, it makes this machine's clocks behave as the ODD_ variables say.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

static int (*real_clock)(clockid_t, struct timespec *);
static const char *path;
static long odd_cpu, offset_ns, delay_us, wall_seconds, is_forbidden;

static long setting(const char *name)
{
    return getenv(name) ? atol(getenv(name)) : 0;
}

__attribute__((constructor)) static void start(void)
{
    real_clock = dlsym(RTLD_NEXT, "clock_gettime");
    path = getenv("ODD_PATH") ? getenv("ODD_PATH") : "";
    odd_cpu = setting("ODD_CPU"), offset_ns = setting("ODD_OFFSET_NS"), is_forbidden = setting("ODD_CPU_IS_FORBIDDEN");
    delay_us = setting("ODD_DELAY_US"), wall_seconds = setting("ODD_WALL_SECONDS");
}

int clock_gettime(clockid_t id, struct timespec *now)
{
    if (delay_us && sched_getcpu() == odd_cpu)
        usleep(delay_us);
    int failed = strcmp(path, "no-vdso") ? real_clock(id, now) : syscall(SYS_clock_gettime, id, now);
    int64_t ns = now->tv_sec * INT64_C(1000000000) + now->tv_nsec;
    if ((offset_ns || is_forbidden) && sched_getcpu() == odd_cpu) {
        if (is_forbidden)
            abort();
        ns += offset_ns;
    }
    *now = (struct timespec){ns / 1000000000 + (id == CLOCK_REALTIME ? wall_seconds : 0), ns % 1000000000};
    return failed;
}

// A coarse clock is read through the vDSO on any source.
int gettimeofday(struct timeval *now, void *zone)
{
    if (!strcmp(path, "syscall") || !strcmp(path, "no-vdso"))
        return syscall(SYS_gettimeofday, now, zone);
    struct timespec coarse;
    real_clock(CLOCK_REALTIME_COARSE, &coarse);
    *now = (struct timeval){coarse.tv_sec, coarse.tv_nsec / 1000};
    return 0;
}

int prctl(int option, ...)
{
    if (option == PR_SET_SECCOMP && !strcmp(path, "unproved"))
        return errno = EINVAL, -1;
    va_list rest;
    va_start(rest, option);
    long second = va_arg(rest, long), third = va_arg(rest, long);
    va_end(rest);
    return syscall(SYS_prctl, option, second, third, 0L, 0L);
}

// As a daemon would correct a source that runs ODD_PPM too fast. It sets nothing.
int adjtimex(struct timex *state)
{
    long correction = -setting("ODD_PPM");
    *state = (struct timex){.tick = 10000 + correction / 100, .freq = correction % 100 * 65536};
    return 0;
}
