// A service that reads the time at a known rate. Usage: service WAY CALLS_A_SECOND [CALLS]
// A rate of 0 is as fast as it can. For each line on its input, it prints how many calls it has made.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// std::chrono::steady_clock::now(), from whichever libstdc++ is loaded.
int64_t steady_now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv") __attribute__((weak));

static long long made;

static void *tell(void *unused)
{
    for (int letter; (letter = getchar()) != EOF; fflush(stdout))
        if (letter == '\n')
            printf("%lld\n", __atomic_load_n(&made, __ATOMIC_RELAXED));
    exit(0);
    return unused;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void call(const char *way)
{
    struct timespec now;
    if (!strcmp(way, "chrono"))
        steady_now();
    else if (!strcmp(way, "direct"))
        syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
    else if (!strcmp(way, "cputime"))
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    else if (!strcmp(way, "getppid"))
        syscall(SYS_getppid);
    else
        clock_gettime(CLOCK_MONOTONIC, &now);
    __atomic_store_n(&made, made + 1, __ATOMIC_RELAXED);
}

int main(int argc, char **argv)
{
    double rate = atof(argv[2]), began = seconds();
    long long most = argc > 3 ? atoll(argv[3]) : INT64_MAX;
    pthread_t teller;
    if (argc <= 3)
        pthread_create(&teller, NULL, tell, NULL);
    while (made < most) {
        long long due = rate ? (long long)((seconds() - began) * rate) : most;
        while (made < due && made < most)
            call(argv[1]);
        if (rate)
            usleep(1000);
    }
    return 0;
}
