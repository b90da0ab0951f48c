// The plainest pinned loop of one call, sharing no code with the benchmark. Arguments: BENCHMARK CPU.
// Prints nanoseconds per call.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

// Doubles the count until one loop lasts 20 ms; the shorter ones are its warm-up.
#define LOOP(name, call)                                                                                               \
    for (long calls = 1000; !strcmp(argv[1], name); calls *= 2) {                                                      \
        double started = now_ns();                                                                                     \
        for (long done = 0; done < calls; done++)                                                                      \
            call;                                                                                                      \
        double elapsed = now_ns() - started;                                                                           \
        if (elapsed > 20e6)                                                                                            \
            return printf("%f\n", elapsed / calls) < 0;                                                                \
    }

int main(int argc, char **argv)
{
    cpu_set_t cpus = {0};
    if (argc != 3)
        return 2;
    CPU_SET(atoi(argv[2]), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus))
        return 1;

    struct timeval micro;
    struct timespec nano;
    LOOP("empty_loop", __asm__ volatile(""))
    LOOP("gettimeofday", gettimeofday(&micro, NULL))
    LOOP("time", time(NULL))
    LOOP("clock_gettime_realtime", clock_gettime(CLOCK_REALTIME, &nano))
    LOOP("clock_gettime_monotonic", clock_gettime(CLOCK_MONOTONIC, &nano))
    LOOP("clock_gettime_monotonic_raw", clock_gettime(CLOCK_MONOTONIC_RAW, &nano))
    LOOP("clock_gettime_boottime", clock_gettime(CLOCK_BOOTTIME, &nano))
    LOOP("clock_gettime_tai", clock_gettime(CLOCK_TAI, &nano))
    LOOP("clock_gettime_realtime_coarse", clock_gettime(CLOCK_REALTIME_COARSE, &nano))
    LOOP("clock_gettime_monotonic_coarse", clock_gettime(CLOCK_MONOTONIC_COARSE, &nano))
    LOOP("clock_gettime_process_cputime", clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &nano))
    LOOP("clock_gettime_thread_cputime", clock_gettime(CLOCK_THREAD_CPUTIME_ID, &nano))
    LOOP("syscall_gettimeofday", syscall(SYS_gettimeofday, &micro, NULL))
    LOOP("syscall_clock_gettime", syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &nano))
#if defined(__x86_64__)
    LOOP("rdtsc", __asm__ volatile("rdtsc" : : : "rax", "rdx"))
    LOOP("rdtscp", __asm__ volatile("rdtscp" : : : "rax", "rdx", "rcx"))
    LOOP("lfence_rdtsc", __asm__ volatile("lfence; rdtsc" : : : "rax", "rdx"))
#else
    LOOP("cntvct", __asm__ volatile("isb; mrs x0, cntvct_el0" : : : "x0"))
#endif
    return 2;
}
