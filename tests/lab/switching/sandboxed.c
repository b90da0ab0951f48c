/* A service that reads the time ten times a second, under a seccomp filter that forbids the system calls for it.
 * Its argument says what the filter does: kill, thread (kills one thread), trap, or leave (as kill, but it never reads
 * the time, and ends by itself once the host runs hpet). */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef SYS_clock_gettime64
#define CLOCK_CALL SYS_clock_gettime64
#else
#define CLOCK_CALL SYS_clock_gettime
#endif

static void forbid_the_clock(unsigned action)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLOCK_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        _exit(2);
}

static void *read_the_time(void *action)
{
    struct timespec now;
    forbid_the_clock(*(unsigned *)action);
    while (clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        usleep(100000);
    _exit(3);
}

static void give_up(int number)
{
    _exit(100 + number);
}

static int runs_hpet(void)
{
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "r");
    int first = fgetc(file);
    fclose(file);
    return first == 'h';
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "kill";
    unsigned action = SECCOMP_RET_KILL_PROCESS;
    if (strcmp(mode, "leave") == 0) {
        forbid_the_clock(action);
        while (!runs_hpet())
            usleep(100000);
        return 0;
    }
    if (strcmp(mode, "thread") == 0) {
        pthread_t thread;
        action = SECCOMP_RET_KILL_THREAD;
        pthread_create(&thread, NULL, read_the_time, &action);
        for (;;)
            pause();
    }
    if (strcmp(mode, "trap") == 0) {
        signal(SIGSYS, give_up);
        action = SECCOMP_RET_TRAP;
    }
    read_the_time(&action);
}
