/* Spends a given share of its CPU in clock calls, and measures that share itself.
 * Usage: known_share PERCENT vdso|syscall. Prints "clock_ns total_ns calls" for each line that it reads. */
#define _GNU_SOURCE
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink = 1;

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) void stamp_events(int calls, int by_syscall)
{
    struct timespec now;
    for (int call = 0; call < calls; call++) {
        if (by_syscall)
            syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        else
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

__attribute__((noinline)) void compute(int steps)
{
    for (int step = 0; step < steps; step++)
        sink = sink * 6364136223846793005UL + 1;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    long percent = atol(arguments[1]), clock_ns = 0, total_ns = 0, calls_made = 0;
    int by_syscall = strcmp(arguments[2], "syscall") == 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    for (;;) {
        /* Turns of uneven length cannot fall into step with the sampling. */
        int size = 500 + rand() % 1000, reads_clock = clock_ns * 100 < total_ns * percent;
        int calls = reads_clock ? size * (by_syscall ? 1 : 16) : 0;
        long began = cpu_ns();
        if (reads_clock)
            stamp_events(calls, by_syscall);
        else
            compute(size * 200);
        long spent = cpu_ns() - began;
        total_ns += spent;
        clock_ns += reads_clock ? spent : 0;
        calls_made += calls;
        if (poll(&input, 1, 0) > 0) {
            if (getchar() == EOF)
                return 0;
            printf("%ld %ld %ld\n", clock_ns, total_ns, calls_made);
            fflush(stdout);
        }
    }
}
