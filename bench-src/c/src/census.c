// Listens for a part of each short turn, and lets what it hears stand for the whole turn.
#define _GNU_SOURCE
#include "census.h"

#include "batch.h"
#include "benchmark.h"
#include "fleetclock/span.h"
#include "json.h"
#include "processes.h"
#include "statistics.h"

#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// A turn's length is random, so that no service keeps step with it.
#define SHORTEST_TURN_NS (120 * MILLISECOND)
#define DRAIN_EVERY_NS (10 * MILLISECOND)
// Tracing can halve the pace of a loop of system calls, and that is to cost it under a tenth.
#define LEAST_SHARE (1.0 / 7)
// While the whole host spends under this much of one CPU in the kernel, listening all the time costs no more.
#define QUIET_CPUS 0.08
#define GRACE_SECONDS 30

enum { BATCHES = 10, MAX_ROWS = 1024, MAX_RUNNING = 1024, MAX_SAMPLES = 1 << 15 };
// Samples a second. Each costs as much as many calls.
enum { SAMPLES_PER_CPU = 2000, MOST_SAMPLED_CPUS = 32, SHORTEST_PERIOD = 17, USUAL_PERIOD = 211 };

// Pointers tell equal texts, so a row is found without reading one.
struct row {
    struct caller caller;
    const char *clock;
    double calls[BATCHES];
};

struct sample {
    struct row *row;
    int cpu, worker;
    enum time_call call;
    double rate; // the calls a second that it stands for
};

// By the id of clock_gettime.
static const char *const clock_names[] = {
    "realtime",         "monotonic", "process_cputime", "thread_cputime", "monotonic_raw", "realtime_coarse",
    "monotonic_coarse", "boottime",  "realtime_alarm",  "boottime_alarm", "other",         "tai",
};

// Past the limit there are only rows with no caller, one for each clock.
static struct row rows[MAX_ROWS + COUNT(clock_names) + TIME_CALLS];
static struct sample samples[MAX_SAMPLES];
static int row_count, sample_count;
static double batch_seconds[BATCHES], listened_seconds;

// What a call costs.

static struct timespec ignored;
DEFINE_TIMED_LOOP(precise, syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &ignored))
DEFINE_TIMED_LOOP(coarse, syscall(SYS_clock_gettime, CLOCK_MONOTONIC_COARSE, &ignored))
DEFINE_TIMED_LOOP(cpu_time, syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &ignored))
// What the vDSO does on a fast source, which can thus be timed without switching to one.
DEFINE_TIMED_LOOP(fast, clock_gettime(CLOCK_MONOTONIC_COARSE, &ignored) + fleetclock_ticks())

enum { PRECISE, COARSE_CALL, CPU_TIME, FAST, TRACED };
static struct price {
    const char *name;
    timed_loop loop;
    struct series batches;
} prices[] = {
    [PRECISE] = {"precise_ns", loop_precise, {0}},    [COARSE_CALL] = {"coarse_ns", loop_coarse, {0}},
    [CPU_TIME] = {"cpu_time_ns", loop_cpu_time, {0}}, [FAST] = {"fast_ns", loop_fast, {0}},
    [TRACED] = {"traced_ns", loop_precise, {0}},
};

static void measure_price(struct price *price, struct pace pace)
{
    struct slice slice;
    uint64_t chunk = size_chunk(monotonic_ns, pace, price->loop);
    time_slice(monotonic_ns, pace, price->loop, chunk, monotonic_ns() + 4 * MILLISECOND, &slice);
    for (int batch = 0; batch < slice.batch_count; batch++)
        series_add(&price->batches, slice.ns_per_call[batch]);
}

static void measure_untraced_prices(struct pace pace)
{
    for (struct price *price = prices; price < prices + TRACED; price++)
        measure_price(price, pace);
}

static double price_ns(int kind)
{
    return quantile(&prices[kind].batches, 0.5);
}

// Samples.

static const char *clock_name(const struct happening *call)
{
    enum { KIND_BITS = 7, DEVICE = 3, OF_A_THREAD = 4, UNUSED_ID = 10 };
    int id = call->clock_id;
    if (call->call != CLOCK_GETTIME)
        return call->call == TIME ? "time" : "gettimeofday";
    // A negative id names a device, or a process or a thread whose CPU time is wanted.
    if (id < 0 && (id & KIND_BITS) == DEVICE)
        return "device";
    if (id < 0)
        id = id & OF_A_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID;
    return clock_names[id < (int)COUNT(clock_names) ? id : UNUSED_ID];
}

static struct row *row_for(struct caller caller, const char *clock)
{
    for (struct row *row = rows; row < rows + row_count; row++) {
        struct program own = row->caller.program;
        bool same_program = own.name == caller.program.name && own.cgroup == caller.program.cgroup;
        if (same_program && row->caller.file == caller.file && row->clock == clock)
            return row;
    }
    if (row_count >= MAX_ROWS && (caller.program.name || caller.program.cgroup || caller.file))
        return row_for((struct caller){0}, clock);
    rows[row_count] = (struct row){.caller = caller, .clock = clock};
    return &rows[row_count++];
}

// Stops at the deadline too, since a host may have more to tell than we can read.
static void drain(int64_t deadline)
{
    struct happening happening;
    for (int count = 1; (count % 256 || monotonic_ns() < deadline) && next_happening(&happening); count++) {
        if (happening.kind != CALLED) {
            note_happening(&happening);
        } else if (sample_count < MAX_SAMPLES) {
            struct caller caller = identify_caller(&happening);
            // Our own calls are in the counts, so they take their share and are then dropped.
            struct row *row = happening.pid == getpid() ? NULL : row_for(caller, clock_name(&happening));
            samples[sample_count++] = (struct sample){row, happening.cpu, caller.worker, happening.call, 0};
        }
    }
}

static void drain_until(int64_t end)
{
    for (int64_t now; (now = monotonic_ns()) < end;) {
        sleep_ns(fmin(DRAIN_EVERY_NS, end - now));
        drain(end + DRAIN_EVERY_NS);
    }
}

// Shares the exact count of each CPU among its samples. Those of CPUs with no sample are shared among all.
static void weigh_samples(enum time_call call, const double *rates)
{
    int *counts = allocate(followed_cpus(), sizeof *counts);
    for (struct sample *sample = samples; sample < samples + sample_count; sample++)
        counts[sample->cpu] += sample->call == call;
    double all = 0, sampled = 0;
    for (int cpu = 0; cpu < followed_cpus(); cpu++) {
        all += rates[cpu];
        sampled += counts[cpu] ? rates[cpu] : 0;
    }
    for (struct sample *sample = samples; sample < samples + sample_count; sample++)
        if (sample->call == call && sampled > 0)
            sample->rate = rates[sample->cpu] / counts[sample->cpu] * all / sampled;
    free(counts);
}

static int by_worker(const void *one, const void *other)
{
    int first = ((const struct sample *)one)->worker, second = ((const struct sample *)other)->worker;
    return (first > second) - (first < second);
}

// A worker that never rests makes fewer calls while they are traced. One that rests only rests less.
static void make_up_for_tracing(int64_t turn_ns)
{
    double tracing_ns = fmax(0, price_ns(TRACED) - price_ns(PRECISE));
    qsort(samples, sample_count, sizeof *samples, by_worker);
    for (int first = 0, end = 0; first < sample_count; first = end) {
        double traced_cpus = 0;
        for (; end < sample_count && samples[end].worker == samples[first].worker; end++)
            traced_cpus += samples[end].rate * tracing_ns / SECOND;
        double cpus = traced_cpus > 0.005 ? restless_cpus(samples[first].worker, turn_ns) : 0;
        double lost = cpus > 0 ? fmin(traced_cpus / cpus, tracing_ns / price_ns(TRACED)) : 0;
        for (int index = first; index < end; index++)
            samples[index].rate /= 1 - lost;
    }
}

// Turns.

// A prime, so that a loop over several clocks is not always caught at the same one.
static uint64_t period_for(double rate)
{
    uint64_t period = fmax(SHORTEST_PERIOD, rate / SAMPLES_PER_CPU / fmin(followed_cpus(), MOST_SAMPLED_CPUS));
    for (uint64_t divisor = 2; divisor * divisor <= period; divisor++)
        if (period % divisor == 0)
            period++, divisor = 1;
    return period;
}

static double kernel_seconds(void)
{
    char line[256];
    double ticks = 0;
    read_line(line, sizeof line, "/proc/stat");
    return sscanf(line, "cpu %*f %*f %lf", &ticks) == 1 ? ticks / sysconf(_SC_CLK_TCK) : NAN;
}

struct course {
    int64_t began, ends;
    double share;                  // of the next turn, to listen for
    double call_rates[TIME_CALLS]; // in the last turn
    bool is_listening;
    double *cpu_rates; // by call, and then by CPU
};

static const char *begin_listening(struct course *course)
{
    uint64_t periods[TIME_CALLS];
    for (int call = 0; call < TIME_CALLS; call++)
        periods[call] = period_for(course->call_rates[call]);
    course->is_listening = true;
    sample_count = 0;
    return start_listening(periods);
}

static void read_rates(struct course *course)
{
    for (int call = 0; call < TIME_CALLS; call++) {
        course->call_rates[call] = 0;
        for (int cpu = 0; cpu < followed_cpus(); cpu++)
            course->call_rates[call] += course->cpu_rates[call * followed_cpus() + cpu] = read_call_rate(cpu, call);
    }
}

static void count_turn(const struct course *course, int64_t began, int64_t turn_ns)
{
    int batch = BATCHES * (began - course->began) / (course->ends - course->began);
    for (int call = 0; call < TIME_CALLS; call++)
        weigh_samples(call, course->cpu_rates + call * followed_cpus());
    make_up_for_tracing(turn_ns);
    for (struct sample *sample = samples; sample < samples + sample_count; sample++)
        if (sample->row)
            sample->row->calls[batch] += sample->rate * turn_ns / SECOND;
    batch_seconds[batch] += (double)turn_ns / SECOND;
    sample_count = 0;
}

static const char *take_turn(struct course *course, int64_t began)
{
    int64_t turn_ns = SHORTEST_TURN_NS * (1 + drand48()), window_ns = turn_ns * course->share;
    double kernel_before = kernel_seconds();
    const char *obstacle = course->is_listening ? NULL : begin_listening(course);
    if (obstacle)
        return obstacle;
    drain_until(monotonic_ns() + window_ns);
    read_rates(course);
    listened_seconds += (double)(monotonic_ns() - began) / SECOND;
    if (course->share < 1) {
        // The rest is in proportion to the time that the kernel took too. Once the ending has begun, it slows less.
        int64_t ending = monotonic_ns(), slowed_ns = (ending + stop_listening()) / 2 - began;
        course->is_listening = false;
        drain(course->ends + SHORTEST_TURN_NS);
        drain_until(fmin(course->ends, began + slowed_ns / course->share));
    }
    turn_ns = monotonic_ns() - began;
    count_turn(course, began, turn_ns);

    double kernel_cpus = (kernel_seconds() - kernel_before) * SECOND / turn_ns;
    course->share = kernel_cpus <= QUIET_CPUS ? 1 : fmax(LEAST_SHARE, QUIET_CPUS / kernel_cpus);
    return NULL;
}

static const char *listen_for(int seconds)
{
    struct pace pace = choose_pace(monotonic_ns);
    measure_untraced_prices(pace);
    const char *obstacle = follow_processes();
    if (!obstacle)
        obstacle = start_listening((const uint64_t[]){USUAL_PERIOD, USUAL_PERIOD, USUAL_PERIOD});
    if (obstacle)
        return obstacle;
    measure_price(&prices[TRACED], pace);
    struct course course = {.share = LEAST_SHARE};
    course.cpu_rates = allocate(TIME_CALLS * followed_cpus(), sizeof *course.cpu_rates);
    stop_listening();
    drain(monotonic_ns() + SECOND);
    for (int call = 0; call < TIME_CALLS; call++)
        course.call_rates[call] = 1e6;

    course.began = monotonic_ns();
    course.ends = course.began + seconds * SECOND;
    srand48(course.began);
    for (int64_t now; !obstacle && (now = monotonic_ns()) < course.ends;)
        obstacle = take_turn(&course, now);
    free(course.cpu_rates);
    if (course.is_listening && !obstacle)
        stop_listening();
    measure_untraced_prices(pace);
    return obstacle;
}

// Output.

static void put_batches(const char *name, const double figures[BATCHES])
{
    open_group(name, '[');
    for (int batch = 0; batch < BATCHES; batch++)
        if (batch_seconds[batch] > 0)
            put_figure(NULL, figures[batch]);
    close_group(']');
}

static void open_program(struct program program)
{
    open_group(NULL, '{');
    put_text("program", program.name);
    put_text("cgroup", program.cgroup);
}

static void print_census(void)
{
    open_group("heard", '{');
    put_batches("batch_seconds", batch_seconds);
    put_figure("listened_seconds", listened_seconds);
    for (int kind = 0; kind < (int)COUNT(prices); kind++)
        put_figure(prices[kind].name, price_ns(kind));

    open_group("callers", '[');
    for (const struct row *row = rows; row < rows + row_count; row++) {
        open_program(row->caller.program);
        put_text("file", row->caller.file);
        put_flag("static", row->caller.is_static);
        put_text("clock", row->clock);
        put_batches("calls", row->calls);
        close_group('}');
    }
    close_group(']');

    static struct running running[MAX_RUNNING];
    open_group("running", '[');
    for (int index = 0, count = list_running(running, MAX_RUNNING); index < count; index++) {
        open_program(running[index].program);
        put_flag("is_32_bit", running[index].is_32_bit);
        close_group('}');
    }
    close_group(']');
    close_group('}');
}

void take_census(int seconds)
{
    // Not caught: only a fatal signal ends a wait for the memory map of a process that is stuck.
    alarm(seconds + GRACE_SECONDS);
    const char *obstacle = listen_for(seconds);
    open_group(NULL, '{');
    put_literal("measurements", "[]");
    open_group("skipped", '[');
    if (obstacle) {
        open_group(NULL, '{');
        put_text("what", "census");
        put_text("reason", obstacle);
        close_group('}');
    }
    close_group(']');
    if (!obstacle)
        print_census();
    close_group('}');
    putchar('\n');
}
