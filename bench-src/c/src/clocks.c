// The clocks. A new one is a row in CLOCKS.
#include "benchmark.h"
#include "counter.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifndef CLOCK_TAI
#define CLOCK_TAI 11 // glibc names it from 2.21 on
#endif

// Inlined, so that a timed loop holds the bare call: the conversion of its unused result is dropped.
#define READER __attribute__((always_inline)) static inline int64_t

READER libc_clock(clockid_t id)
{
    struct timespec now;
    return clock_gettime(id, &now) ? READ_FAILED : now.tv_sec * SECOND + now.tv_nsec;
}

READER kernel_clock(clockid_t id)
{
    struct timespec now;
    return syscall(SYS_clock_gettime, id, &now) ? READ_FAILED : now.tv_sec * SECOND + now.tv_nsec;
}

READER libc_timeofday(void)
{
    struct timeval now;
    return gettimeofday(&now, NULL) ? READ_FAILED : now.tv_sec * SECOND + now.tv_usec * MICROSECOND;
}

READER kernel_timeofday(void)
{
    struct timeval now;
    return syscall(SYS_gettimeofday, &now, NULL) ? READ_FAILED : now.tv_sec * SECOND + now.tv_usec * MICROSECOND;
}

READER libc_time(void)
{
    time_t now = time(NULL);
    return now == -1 ? READ_FAILED : now * SECOND;
}

// clang-format off
#define POSIX_CLOCK(ROW, name, id, traits) ROW(clock_gettime_##name, libc_clock(id), id, 0, traits)

#if defined(__x86_64__)
#define COUNTERS(ROW) \
    ROW(rdtsc,        rdtsc(),        NO_CLOCK_ID, 0, COUNTER) \
    ROW(rdtscp,       rdtscp(),       NO_CLOCK_ID, 0, COUNTER) \
    ROW(lfence_rdtsc, lfence_rdtsc(), NO_CLOCK_ID, 0, COUNTER)
#else
#define COUNTERS(ROW) \
    ROW(cntvct,       cntvct(),       NO_CLOCK_ID, 0, COUNTER)
#endif

// ROW(name, call, clock id, unit, traits)
#define CLOCKS(ROW) \
    ROW(gettimeofday, libc_timeofday(), NO_CLOCK_ID, MICROSECOND, SCALED | TAILED) \
    ROW(time,         libc_time(),      NO_CLOCK_ID, SECOND,      0) \
    POSIX_CLOCK(ROW, realtime,         CLOCK_REALTIME,           TAILED) \
    POSIX_CLOCK(ROW, monotonic,        CLOCK_MONOTONIC,          SCALED | TAILED) \
    POSIX_CLOCK(ROW, monotonic_raw,    CLOCK_MONOTONIC_RAW,      0) \
    POSIX_CLOCK(ROW, boottime,         CLOCK_BOOTTIME,           0) \
    POSIX_CLOCK(ROW, tai,              CLOCK_TAI,                0) \
    POSIX_CLOCK(ROW, realtime_coarse,  CLOCK_REALTIME_COARSE,    COARSE) \
    POSIX_CLOCK(ROW, monotonic_coarse, CLOCK_MONOTONIC_COARSE,   COARSE | SCALED) \
    POSIX_CLOCK(ROW, process_cputime,  CLOCK_PROCESS_CPUTIME_ID, 0) \
    POSIX_CLOCK(ROW, thread_cputime,   CLOCK_THREAD_CPUTIME_ID,  0) \
    ROW(syscall_gettimeofday,  kernel_timeofday(),            NO_CLOCK_ID,     MICROSECOND, 0) \
    ROW(syscall_clock_gettime, kernel_clock(CLOCK_MONOTONIC), CLOCK_MONOTONIC, 0,           0) \
    COUNTERS(ROW)

#define DEFINE_FUNCTIONS(clock, call, id, unit, flags) \
    DEFINE_TIMED_LOOP(clock, call) \
    static int64_t read_##clock(void) { return call; }

#define TABLE_ENTRY(clock, call, id, unit, flags) \
    {.name = #clock, .loop = loop_##clock, .read = read_##clock, .clock_id = id, .unit_ns = unit, .traits = flags},

CLOCKS(DEFINE_FUNCTIONS)
DEFINE_TIMED_LOOP(empty_loop, 0)

const struct benchmark clock_benchmarks[] = {
    CLOCKS(TABLE_ENTRY)
    {.name = "empty_loop", .loop = loop_empty_loop},
    {.name = NULL},
};
// clang-format on
