#define _GNU_SOURCE
#include "tracepoints.h"

#include "child.h"
#include "host.h"

#include <errno.h>
#include <mntent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The layouts and numbers of <linux/perf_event.h>, which a musl host often lacks.
struct attributes {
    uint32_t type, size;
    uint64_t config, period, sample_type, read_format, flags, unused[4], registers;
    uint32_t stack_bytes, unused_too;
};

struct header {
    uint32_t type;
    uint16_t misc, size;
};

enum { SOFTWARE = 1, TRACEPOINT = 2, DUMMY = 9, WITH_TIME_ENABLED = 1, SET_OUTPUT = 0x2405 };
enum { WITH_TID = 1 << 1, WITH_TIME = 1 << 2, WITH_RAW = 1 << 10, WITH_REGISTERS = 1 << 12, WITH_STACK = 1 << 13 };
enum { TELL_MAPPINGS = 1 << 8, TELL_NAMES = 1 << 9, TELL_TASKS = 1 << 13, STAMP_ALL = 1 << 18 };
enum { MAPPING = 1, LOSS = 2, NAME = 3, EXIT = 4, FORK = 7, SAMPLE = 9, NAME_IS_FROM_EXEC = 1 << 13 };
enum { HEAD_OFFSET = 1024, TAIL_OFFSET = 1032, SAMPLE_TIME_OFFSET = 16 };

#if defined(__x86_64__)
#define REGISTERS (UINT64_C(1) << 8) // the instruction pointer
#else
#define REGISTERS (UINT64_C(1) << 30 | UINT64_C(1) << 32) // the link register, and the program counter
#endif

// Enough to pass the frame of musl's syscall().
#define STACK_BYTES 128
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCu
#define TRACEFS "/sys/kernel/tracing"

struct tracepoints {
    int ids[TIME_CALLS]; // 0 for one that this architecture lacks
    int clock_offset;
    char obstacle[160];
};

struct reading {
    uint64_t calls, enabled_ns;
};

// One CPU's events, and the ring that they all write to.
struct ring {
    int cpu, follower, listeners[TIME_CALLS];
    struct reading read[TIME_CALLS];
    char *control, *data;
};

static struct tracepoints tracepoints;
static struct ring *rings;
static int ring_count;
static size_t ring_bytes;

static const char *refusal(const char *what)
{
    static char reason[sizeof tracepoints.obstacle];
    snprintf(reason, sizeof reason, "the kernel refuses %s: %s", what, strerror(errno));
    return reason;
}

// Where it is not mounted, it is mounted for this process alone.
static const char *find_tracefs(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (struct mntent *entry; mounts && (entry = getmntent(mounts));)
        if (!strcmp(entry->mnt_type, "tracefs"))
            return entry->mnt_dir;
    if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
        return NULL;
    return mount("tracefs", TRACEFS, "tracefs", 0, NULL) ? NULL : TRACEFS;
}

static const char *read_tracepoints(void)
{
    static const char *const names[TIME_CALLS] = {"clock_gettime", "gettimeofday", "time"};
    const char *folder = find_tracefs();
    if (!folder)
        return errno == ENODEV || errno == ENOENT ? "this kernel has no tracefs" : refusal("to mount tracefs");
    char line[200];
    for (int call = 0; call < TIME_CALLS; call++)
        if (read_line(line, sizeof line, "%s/events/syscalls/sys_enter_%s/id", folder, names[call]))
            tracepoints.ids[call] = atoi(line);

    FILE *format = open_text("%s/events/syscalls/sys_enter_clock_gettime/format", folder);
    if (!format && errno != ENOENT)
        return refusal("to show its tracepoints");
    for (const char *field; format && fgets(line, sizeof line, format);)
        if ((field = strstr(line, "which_clock;")))
            sscanf(field, "which_clock; offset:%d", &tracepoints.clock_offset);
    bool known = tracepoints.ids[CLOCK_GETTIME] && tracepoints.clock_offset;
    return known ? NULL : "this kernel has no tracepoints for system calls";
}

// In a child, since a mount namespace would keep the host's volumes busy for as long as it lasts.
static const char *find_tracepoints(void)
{
    struct child child = start_child(10 * SECOND);
    if (!child.pid) {
        const char *obstacle = read_tracepoints();
        snprintf(tracepoints.obstacle, sizeof tracepoints.obstacle, "%s", obstacle ? obstacle : "");
        send_bytes(&child, &tracepoints, sizeof tracepoints);
        _exit(EXIT_SUCCESS);
    }
    bool answered = receive_bytes(&child, &tracepoints, sizeof tracepoints);
    finish_child(&child);
    if (!answered)
        return "the search for the tracepoints was killed, as by a sandbox";
    return *tracepoints.obstacle ? tracepoints.obstacle : NULL;
}

static int open_event(struct attributes attributes, int cpu)
{
    attributes.size = sizeof attributes;
    attributes.sample_type |= WITH_TID | WITH_TIME;
    attributes.flags |= STAMP_ALL;
    return syscall(SYS_perf_event_open, &attributes, -1L, (long)cpu, -1L, 0L);
}

static int possible_cpus(void)
{
    char line[200];
    read_line(line, sizeof line, "/sys/devices/system/cpu/possible");
    const char *last = line + strlen(line);
    while (last > line && strchr("0123456789", last[-1]))
        last--;
    return *last && atoi(last) < MAX_CPUS ? atoi(last) + 1 : 0;
}

static const char *open_rings(void)
{
    int cpus = possible_cpus();
    size_t page = sysconf(_SC_PAGESIZE);
    ring_bytes = cpus > 64 ? 64 << 10 : 256 << 10;
    rings = allocate(cpus, sizeof *rings);
    const struct attributes follower = {
        .type = SOFTWARE, .config = DUMMY, .flags = TELL_MAPPINGS | TELL_NAMES | TELL_TASKS};
    for (int cpu = 0; cpu < cpus; cpu++) {
        int event = open_event(follower, cpu);
        if (event < 0 && errno == ENODEV) // offline
            continue;
        if (event < 0)
            return refusal("perf_event_open");
        char *control = mmap(NULL, page + ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (control == MAP_FAILED)
            return refusal("memory for the samples");
        rings[ring_count++] = (struct ring){.cpu = cpu, .follower = event, .control = control, .data = control + page};
    }
    return ring_count ? NULL : "the CPUs cannot be listed";
}

const char *follow_processes(void)
{
    struct stat namespace;
    if (geteuid())
        return "it needs root";
    if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE)
        return "this is a container, which cannot see its host's processes";
    char lockdown[100];
    read_line(lockdown, sizeof lockdown, "/sys/kernel/security/lockdown");
    if (strstr(lockdown, "[confidentiality]"))
        return "the kernel is locked down, and allows no tracing";
    // Each CPU takes four descriptors.
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    const char *obstacle = find_tracepoints();
    return obstacle ? obstacle : open_rings();
}

int followed_cpus(void)
{
    return ring_count;
}

const char *start_listening(const uint64_t periods[TIME_CALLS])
{
    for (struct ring *ring = rings; ring < rings + ring_count; ring++) {
        for (int call = 0; call < TIME_CALLS; call++) {
            ring->listeners[call] = -1;
            ring->read[call] = (struct reading){0};
            if (!tracepoints.ids[call])
                continue;
            const struct attributes listener = {
                .type = TRACEPOINT,
                .config = tracepoints.ids[call],
                .period = periods[call],
                .sample_type = WITH_RAW | WITH_REGISTERS | WITH_STACK,
                .read_format = WITH_TIME_ENABLED,
                .registers = REGISTERS,
                .stack_bytes = STACK_BYTES,
            };
            int event = ring->listeners[call] = open_event(listener, ring->cpu);
            if (event < 0 && errno == ENODEV)
                continue;
            if (event < 0 || ioctl(event, SET_OUTPUT, ring->follower))
                return refusal("to trace system calls");
        }
    }
    return NULL;
}

int64_t stop_listening(void)
{
    int64_t before_the_last = 0;
    for (int call = 0; call < TIME_CALLS; call++) {
        for (struct ring *ring = rings; ring < rings + ring_count; ring++) {
            if (ring->listeners[call] >= 0) {
                before_the_last = monotonic_ns();
                close(ring->listeners[call]);
            }
        }
    }
    return before_the_last;
}

double read_call_rate(int cpu, enum time_call call)
{
    struct reading before = rings[cpu].read[call], now;
    if (read(rings[cpu].listeners[call], &now, sizeof now) != sizeof now || now.enabled_ns <= before.enabled_ns)
        return 0;
    rings[cpu].read[call] = now;
    return (double)(now.calls - before.calls) * SECOND / (now.enabled_ns - before.enabled_ns);
}

static uint64_t *tail_of(const struct ring *ring)
{
    return (uint64_t *)(ring->control + TAIL_OFFSET);
}

// Records are made of whole words, so no word wraps around the ring's end.
static uint64_t word_at(const struct ring *ring, size_t offset)
{
    return *(const uint64_t *)(ring->data + (*tail_of(ring) + offset) % ring_bytes);
}

static struct header header_of(const struct ring *ring)
{
    struct header header;
    uint64_t word = word_at(ring, 0);
    memcpy(&header, &word, sizeof header);
    return header;
}

static int64_t time_of(const struct ring *ring)
{
    struct header header = header_of(ring);
    return word_at(ring, header.type == SAMPLE ? SAMPLE_TIME_OFFSET : header.size - sizeof(uint64_t));
}

static struct ring *oldest_ring(void)
{
    struct ring *oldest = NULL;
    for (struct ring *ring = rings; ring < rings + ring_count; ring++) {
        uint64_t head = __atomic_load_n((uint64_t *)(ring->control + HEAD_OFFSET), __ATOMIC_ACQUIRE);
        if (head != *tail_of(ring) && (!oldest || time_of(ring) < time_of(oldest)))
            oldest = ring;
    }
    return oldest;
}

// Returns a number of that size from the record, and moves on.
static uint64_t take(const char **at, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, *at, bytes);
    *at += bytes;
    return number;
}

// The stack's words are only ever compared with mappings. They may be secrets, and are not kept.
static void parse_call(const char *at, struct happening *call)
{
    at += sizeof(uint64_t); // the time
    size_t raw_bytes = take(&at, sizeof(uint32_t));
    const char *raw = at, *clock = at + tracepoints.clock_offset;
    at += raw_bytes;
    int id = take(&raw, sizeof(uint16_t));
    while (call->call < TIME && tracepoints.ids[call->call] != id)
        call->call++;
    if (call->call == CLOCK_GETTIME)
        call->clock_id = take(&clock, sizeof(int));

    bool has_registers = take(&at, sizeof(uint64_t));
    call->address_count = has_registers ? __builtin_popcountll(REGISTERS) : 0;
    for (int place = call->address_count; place--;)
        call->addresses[place] = take(&at, sizeof(uint64_t));
    size_t stack_bytes = take(&at, sizeof(uint64_t));
    const char *end = at + stack_bytes;
    size_t copied_bytes = stack_bytes ? take(&end, sizeof(uint64_t)) : 0;
    for (size_t word = 0; word < copied_bytes / sizeof(uint64_t) && call->address_count < MAX_ADDRESSES; word++)
        call->addresses[call->address_count++] = take(&at, sizeof(uint64_t));
}

static void parse(struct header header, const char *at, struct happening *happening)
{
    happening->pid = take(&at, sizeof(int));
    if (header.type == FORK || header.type == EXIT)
        happening->parent = take(&at, sizeof(int));
    happening->tid = take(&at, sizeof(int));
    switch (header.type) {
    case SAMPLE:
        happening->kind = CALLED;
        parse_call(at, happening);
        break;
    case MAPPING:
        happening->kind = MAPPED;
        happening->start = take(&at, sizeof(uint64_t));
        happening->end = happening->start + take(&at, sizeof(uint64_t));
        happening->name = at + sizeof(uint64_t);
        break;
    case NAME:
        happening->kind = header.misc & NAME_IS_FROM_EXEC ? EXECUTED : RENAMED;
        happening->name = at;
        break;
    case FORK:
    case EXIT:
        happening->kind = header.type == FORK ? FORKED : EXITED;
        break;
    default:
        happening->kind = header.type == LOSS ? LOST_TRACK : UNINTERESTING;
    }
}

bool next_happening(struct happening *happening)
{
    // What led to a record may have reached another ring just after we looked there, so we look until two looks agree.
    struct ring *ring = oldest_ring();
    for (struct ring *again; ring && (again = oldest_ring()) != ring;)
        ring = again;
    if (!ring)
        return false;

    static uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
    struct header header = header_of(ring);
    for (size_t word = 0; word < header.size / sizeof *words; word++)
        words[word] = word_at(ring, word * sizeof *words);
    *happening = (struct happening){.time = time_of(ring), .cpu = ring - rings};
    __atomic_store_n(tail_of(ring), *tail_of(ring) + header.size, __ATOMIC_RELEASE);
    parse(header, (const char *)(words + 1), happening);
    return true;
}
