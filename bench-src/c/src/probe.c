#define _GNU_SOURCE
#include "probe.h"

#include "child.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define PROBE_LIMIT_NS (10 * SECOND)
#define PROBE_CALLS 100
#define ADDRESS_SAMPLES 64

// An experiment answers with its exit status, since it may be allowed no other system call.
enum answer { UNKNOWN = 10, YES, NO, CRASHED };

static volatile sig_atomic_t answer_on_trap, samples_left;
static uintptr_t vdso_start, vdso_end;

static void answer(enum answer given)
{
    syscall(SYS_exit_group, given);
}

static void on_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigaction(number, &action, NULL);
    sigaddset(&action.sa_mask, number);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

static bool is_in_vdso(uintptr_t address)
{
    return address >= vdso_start && address < vdso_end;
}

static void answer_from_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    if (number == SIGSYS)
        answer(answer_on_trap);
    answer(number == SIGSEGV && is_in_vdso((uintptr_t)details->si_addr) ? YES : CRASHED);
}

// Runs an experiment in a child, after sending the reason for which the benchmark cannot run, if there is one.
static enum answer ask(enum answer (*experiment)(const struct benchmark *), const struct benchmark *benchmark,
                       char reason[REASON_SIZE])
{
    memset(reason, 0, REASON_SIZE);
    struct child child = start_child(PROBE_LIMIT_NS);
    if (!child.pid) {
        // Caught, so that no core file or kernel log line is left.
        answer_on_trap = CRASHED;
        const int fatal[] = {SIGSYS, SIGSEGV, SIGILL, SIGBUS};
        for (size_t index = 0; index < COUNT(fatal); index++)
            on_signal(fatal[index], answer_from_signal);

        const char *problem = benchmark->prepare ? benchmark->prepare() : NULL;
        if (problem)
            snprintf(reason, REASON_SIZE, "%s", problem);
        else if (benchmark->read && benchmark->read() == READ_FAILED)
            snprintf(reason, REASON_SIZE, "the kernel refuses this clock: %s", strerror(errno));
        else
            benchmark->loop(1); // binds the symbols
        send_bytes(&child, reason, REASON_SIZE);
        answer(*reason ? UNKNOWN : experiment(benchmark));
    }
    receive_bytes(&child, reason, REASON_SIZE);
    int status = finish_child(&child);
    return status == CHILD_TIMED_OUT ? UNKNOWN : WIFEXITED(status) ? WEXITSTATUS(status) : CRASHED;
}

static enum answer runs(const struct benchmark *benchmark)
{
    benchmark->loop(PROBE_CALLS);
    return YES;
}

// The layouts and numbers of <linux/filter.h> and <linux/seccomp.h>, which a musl host often lacks.
static bool trap_system_calls(void)
{
    enum { LOAD_WORD = 0x20, JUMP_IF_EQUAL = 0x15, RETURN = 0x06, FILTER_MODE = 2, NO_NEW_PRIVILEGES = 38 };
    enum { TRAP = 0x00030000, ALLOW = 0x7fff0000, CALL_NUMBER_OFFSET = 0 };
    const struct instruction {
        uint16_t code;
        uint8_t skip_if_true, skip_if_false;
        uint32_t operand;
    } filter[] = {
        {LOAD_WORD, 0, 0, CALL_NUMBER_OFFSET},
        {JUMP_IF_EQUAL, 0, 1, SYS_exit_group},
        {RETURN, 0, 0, ALLOW},
        {RETURN, 0, 0, TRAP},
    };
    const struct {
        unsigned short length;
        const struct instruction *instructions;
    } program = {COUNT(filter), filter};
    return !prctl(NO_NEW_PRIVILEGES, 1L, 0L, 0L, 0L) && !prctl(PR_SET_SECCOMP, (long)FILTER_MODE, &program, 0L, 0L);
}

static enum answer makes_system_call(const struct benchmark *benchmark)
{
    answer_on_trap = YES;
    if (!trap_system_calls())
        return UNKNOWN;
    benchmark->loop(PROBE_CALLS);

    // The control: silence counts only if the filter does catch a real call.
    answer_on_trap = NO;
    syscall(SYS_getppid);
    return UNKNOWN;
}

static bool find_vdso(void)
{
    FILE *maps = open_text("/proc/self/maps");
    if (!maps)
        return false;
    bool found = false;
    for (char line[512]; !found && fgets(line, sizeof line, maps);)
        found = sscanf(line, "%" SCNxPTR "-%" SCNxPTR, &vdso_start, &vdso_end) == 2 &&
                vdso_start == getauxval(AT_SYSINFO_EHDR);
    fclose(maps);
    return found;
}

static void sample_address(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details;
#if defined(__x86_64__)
    uintptr_t address = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t address = ((ucontext_t *)context)->uc_mcontext.pc;
#endif
    if (is_in_vdso(address))
        answer(YES);
    if (--samples_left == 0)
        answer(NO);
}

static enum answer is_ever_caught_in_vdso(const struct benchmark *benchmark)
{
    samples_left = ADDRESS_SAMPLES;
    on_signal(SIGALRM, sample_address);
    if (setitimer(ITIMER_REAL, &(struct itimerval){.it_interval.tv_usec = 500, .it_value.tv_usec = 500}, NULL))
        return UNKNOWN;
    benchmark->loop(UINT64_MAX);
    return UNKNOWN;
}

// With the vDSO made inaccessible, a call that uses it faults there.
static enum answer enters_vdso(const struct benchmark *benchmark)
{
    if (!getauxval(AT_SYSINFO_EHDR))
        return NO;
    if (!find_vdso())
        return UNKNOWN;
    // A kernel that seals its mappings refuses this.
    if (mprotect((void *)vdso_start, vdso_end - vdso_start, PROT_NONE))
        return is_ever_caught_in_vdso(benchmark);
    benchmark->loop(PROBE_CALLS);
    return NO;
}

bool try_benchmark(const struct benchmark *benchmark, char reason[REASON_SIZE])
{
    enum answer outcome = ask(runs, benchmark, reason);
    if (outcome != YES && !*reason)
        snprintf(reason, REASON_SIZE, "%s",
                 outcome == CRASHED ? "this CPU or kernel does not allow it: a trial call crashed"
                                    : "a trial call did not return");
    return outcome == YES;
}

enum path prove_path(const struct benchmark *benchmark)
{
    char reason[REASON_SIZE];
    enum answer system_call = ask(makes_system_call, benchmark, reason);
    if (system_call != NO)
        return system_call == YES ? PATH_SYSCALL : PATH_UNPROVED;
    enum answer vdso = ask(enters_vdso, benchmark, reason);
    return vdso == YES ? PATH_VDSO : vdso == NO ? PATH_USER : PATH_UNPROVED;
}

const char *path_name(enum path path)
{
    return (const char *[]){NULL, "user", "vdso", "syscall"}[path];
}
