// Preloaded to make this machine look like a slower or stricter one. Each FAKE_ variable turns on one trait.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static long call_ns, tick_ns, refused_clock, crashing_clock;
static int64_t *device_free_at;

static long setting(const char *name, long fallback)
{
    return getenv(name) ? atol(getenv(name)) : fallback;
}

__attribute__((constructor)) static void set_up(void)
{
    real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    call_ns = setting("FAKE_CALL_NS", 0);
    tick_ns = setting("FAKE_TICK_NS", 0);
    refused_clock = setting("FAKE_REFUSED_CLOCK", 1000);
    crashing_clock = setting("FAKE_CRASHING_CLOCK", 1000);
    if (getenv("FAKE_ONE_DEVICE"))
        device_free_at = mmap(NULL, sizeof *device_free_at, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static int64_t real_ns(void)
{
    struct timespec now;
    real_clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// With one device for the whole host, each call first waits for those that came before it.
static void delay(void)
{
    if (!call_ns)
        return;
    int64_t now = real_ns(), until = now + call_ns;
    if (device_free_at) {
        int64_t free_at = 0;
        while (!__atomic_compare_exchange_n(device_free_at, &free_at, until, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            until = (free_at > now ? free_at : now) + call_ns;
    }
    while (real_ns() < until) {
    }
}

int clock_gettime(clockid_t id, struct timespec *now)
{
    if (id == crashing_clock)
        raise(SIGILL);
    if (id == refused_clock) {
        errno = EINVAL;
        return -1;
    }
    delay();
    int result = real_clock_gettime(id, now);
    if (tick_ns && id == CLOCK_MONOTONIC)
        now->tv_nsec -= now->tv_nsec % tick_ns;
    return result;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    (void)zone;
    delay();
    int64_t ns = real_ns();
    *now = (struct timeval){ns / 1000000000, ns % 1000000000 / 1000};
    return 0;
}

// Stands for a clock that is served from memory, with no system call and no vDSO.
time_t time(time_t *also)
{
    (void)also;
    return 1;
}

FILE *fopen(const char *path, const char *mode)
{
    char moved[8192];
    const char *root = getenv("FAKE_ROOT");
    snprintf(moved, sizeof moved, "%s%s", root && strcmp(path, "/proc/self/maps") ? root : "", path);
    FILE *(*real_fopen)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return real_fopen(moved, mode);
}

int mprotect(void *start, size_t length, int access)
{
    if (!getenv("FAKE_SEALED"))
        return syscall(SYS_mprotect, start, length, access);
    errno = EPERM;
    return -1;
}

// Declared under another name, because libc's prototype is variadic.
int fake_prctl(int option, long second, long third, long fourth, long fifth) __asm__("prctl");
int fake_prctl(int option, long second, long third, long fourth, long fifth)
{
    if (option == PR_SET_SECCOMP && getenv("FAKE_SECCOMP_RESULT"))
        return setting("FAKE_SECCOMP_RESULT", 0);
    return syscall(SYS_prctl, option, second, third, fourth, fifth);
}
