#define _GNU_SOURCE
#include "team.h"

#include "child.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GATE_LIMIT_SECONDS 20
#define WORKER_STACK_BYTES (256 * 1024)

// The calling thread's raw tick counts. getrusage() rescales them by the thread's whole past, which would smear
// one benchmark's system time over the next.
enum { THREAD_ALL_TICKS = -4, THREAD_USER_TICKS = -3 };

// Aligned, so that no two workers write to one cache line.
struct __attribute__((aligned(128))) record {
    struct slice slice;
    struct cpu_usage usage;
};

// In memory that worker processes share too.
struct shared {
    int arrivals;
    int turns_released;
    int64_t released_at;
    struct record records[]; // by worker, then by turn
};

struct run {
    const struct team *team;
    int *order; // the position of each turn's benchmark
    int turn_count;
    struct shared *shared;
};

struct worker {
    const struct run *run;
    int number;
    pthread_t thread;
    pid_t pid;
};

static int64_t clock_or_zero(clockid_t id)
{
    struct timespec now;
    return clock_gettime(id, &now) ? 0 : now.tv_sec * SECOND + now.tv_nsec;
}

// What the thread has used since `earlier`.
static struct cpu_usage usage_since(struct cpu_usage earlier)
{
    // Read again if a tick fell in between, lest a user tick be counted as a system one.
    int64_t user, all;
    int tries = 3;
    do {
        user = clock_or_zero(THREAD_USER_TICKS);
        all = clock_or_zero(THREAD_ALL_TICKS);
    } while (--tries && user != clock_or_zero(THREAD_USER_TICKS));
    return (struct cpu_usage){
        .user_ns = user - earlier.user_ns,
        .system_ns = all - user - earlier.system_ns,
        .running_ns = clock_or_zero(CLOCK_THREAD_CPUTIME_ID) - earlier.running_ns,
    };
}

void add_usage(struct cpu_usage *total, struct cpu_usage part)
{
    total->user_ns += part.user_ns;
    total->system_ns += part.system_ns;
    total->running_ns += part.running_ns;
    total->wall_ns += part.wall_ns;
}

// Returns the moment of release. Workers spin, since waking sleepers takes longer than a batch.
static int64_t pass_gate(const struct run *run, int turn)
{
    struct shared *shared = run->shared;
    if (__atomic_add_fetch(&shared->arrivals, 1, __ATOMIC_ACQ_REL) == (turn + 1) * run->team->workers) {
        shared->released_at = wait_for_step(monotonic_ns);
        __atomic_store_n(&shared->turns_released, turn + 1, __ATOMIC_RELEASE);
    }
    // The coarse clock leaves the clocksource alone.
    int64_t limit = clock_or_zero(CLOCK_MONOTONIC_COARSE) + GATE_LIMIT_SECONDS * SECOND;
    while (__atomic_load_n(&shared->turns_released, __ATOMIC_ACQUIRE) <= turn)
        if (clock_or_zero(CLOCK_MONOTONIC_COARSE) > limit)
            fail(EXIT_FAILURE, "a worker was killed or got no CPU for %d s; try --max-workers 1", GATE_LIMIT_SECONDS);
    return shared->released_at;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    const struct run *run = worker->run;
    const struct team *team = run->team;
    struct record *records = &run->shared->records[worker->number * run->turn_count];
    // Page faults now, not inside a batch.
    memset(records, 0, run->turn_count * sizeof *records);

    for (int turn = 0; turn < run->turn_count; turn++) {
        timed_loop loop = catalog_at(team->benchmarks[run->order[turn]])->loop;
        struct record *record = &records[turn];
        sleep_ns(team->rest_ns);
        uint64_t chunk = size_chunk(monotonic_ns, team->pace, loop);

        int64_t released_at = pass_gate(run, turn);
        struct cpu_usage before = usage_since((struct cpu_usage){0});
        time_slice(monotonic_ns, team->pace, loop, chunk, released_at + team->slice_ns, &record->slice);
        record->usage = usage_since(before);
        record->usage.wall_ns = record->slice.ended - released_at;
    }
    return NULL;
}

// The caller pins each worker: left to itself, one would first have to wait for a turn on the caller's CPU.
static bool pin(const struct worker *worker)
{
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S(worker->run->team->cpus[worker->number], sizeof mask, mask);
    return !(worker->pid ? sched_setaffinity(worker->pid, sizeof mask, mask)
                         : pthread_setaffinity_np(worker->thread, sizeof mask, mask));
}

static void start_worker(struct worker *worker)
{
    if (worker->run->team->kind == PROCESSES) {
        worker->pid = fork_bound();
        if (!worker->pid) {
            work(worker);
            _exit(EXIT_SUCCESS);
        }
        return;
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    int error = pthread_create(&worker->thread, &attributes, work, worker);
    if (error)
        fail(EXIT_FAILURE, "cannot start a thread: %s; raise the process limit or lower --max-workers",
             strerror(error));
    pthread_attr_destroy(&attributes);
}

static void join_worker(const struct worker *worker)
{
    int status;
    if (!worker->pid)
        pthread_join(worker->thread, NULL);
    else if (waitpid(worker->pid, &status, 0) < 0 || status)
        fail(EXIT_FAILURE, "worker process %d was killed or failed", (int)worker->pid);
}

// The caller is worker 0, so that no more tasks are runnable than there are workers. True if all were pinned.
static bool run_workers(const struct run *run)
{
    struct worker *workers = allocate(run->team->workers, sizeof *workers);
    bool pinned = true;
    for (int number = 0; number < run->team->workers; number++) {
        workers[number] = (struct worker){.run = run, .number = number, .thread = pthread_self()};
        if (number)
            start_worker(&workers[number]);
        pinned &= pin(&workers[number]);
    }
    work(workers);
    for (int number = 1; number < run->team->workers; number++)
        join_worker(&workers[number]);
    free(workers);
    return pinned;
}

// Each pass has an order of its own, so that no benchmark always follows the same one or keeps step with the tick.
static int *shuffle_passes(const struct team *team, unsigned seed)
{
    int *order = allocate(team->passes * team->benchmark_count, sizeof *order);
    for (int pass = 0; pass < team->passes; pass++) {
        int *positions = order + pass * team->benchmark_count;
        for (int position = 0; position < team->benchmark_count; position++) {
            int other = rand_r(&seed) % (position + 1);
            positions[position] = positions[other];
            positions[other] = position;
        }
    }
    return order;
}

static void report_turns(const struct run *run, bool pinned, turn_handler handle, void *context)
{
    float *batches = allocate(run->team->workers * MAX_SLICE_BATCHES, sizeof *batches);
    for (int index = 0; index < run->turn_count; index++) {
        struct turn turn = {.position = run->order[index], .pinned = pinned};
        for (int worker = 0; worker < run->team->workers; worker++) {
            const struct record *record = &run->shared->records[worker * run->turn_count + index];
            memcpy(batches + turn.batch_count, record->slice.ns_per_call, record->slice.batch_count * sizeof *batches);
            turn.batch_count += record->slice.batch_count;
            turn.calls_per_second += (double)record->slice.calls * SECOND / record->usage.wall_ns;
            add_usage(&turn.usage, record->usage);
        }
        handle(&turn, batches, context);
    }
    free(batches);
}

void run_team(const struct team *team, unsigned seed, turn_handler handle, void *context)
{
    struct run run = {team, shuffle_passes(team, seed), team->passes * team->benchmark_count, NULL};
    size_t size = sizeof *run.shared + sizeof(struct record) * team->workers * run.turn_count;
    run.shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run.shared == MAP_FAILED)
        fail(EXIT_FAILURE, "cannot map memory for %d workers: %s", team->workers, strerror(errno));

    report_turns(&run, run_workers(&run), handle, context);
    munmap(run.shared, size);
    free(run.order);
}
