#define _GNU_SOURCE
#include "processes.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PROCESSES = 4096, MAX_MAPPINGS = 1 << 18, MAX_TEXTS = 1 << 14, TEXT_SIZE = 512, MAX_THREADS = 1024 };

#define YOUNG_NS (100 * MILLISECOND)
// A process is often moved to its cgroup just after it begins.
#define CGROUP_LASTS_NS (200 * MILLISECOND)
// A JVM stops now and then, and a shell takes a little time between two commands.
#define RESTLESS_SHARE 0.8

// Of code alone.
struct mapping {
    uint64_t start, end;
    const char *file;
};

struct process {
    int pid, parent;
    struct program program;
    int64_t born, cgroup_read; // 0 for before the census, and for never
    int64_t childrens_ns;      // the lives of those that have ended
    struct mapping *mappings;
    int mapping_count;
};

// Both are caches with one place for each id. A process that loses its place is read from /proc again.
static struct process processes[MAX_PROCESSES];
static struct thread {
    int tid;
    long long asked, running_ns, waiting_ns;
} threads[MAX_THREADS];
static int mappings_in_all;

static const char *keep_text(const char *text)
{
    static char *texts[2 * MAX_TEXTS];
    static int count;
    size_t place = 0;
    for (size_t at = 0; text[at] && at < TEXT_SIZE; at++)
        place = place * 31 + (unsigned char)text[at];
    for (place %= COUNT(texts); texts[place]; place = (place + 1) % COUNT(texts))
        if (!strncmp(texts[place], text, TEXT_SIZE))
            return texts[place];
    if (count == MAX_TEXTS)
        return NULL;
    count++;
    return texts[place] = strndup(text, TEXT_SIZE);
}

static const char *read_name(int pid)
{
    char name[64];
    return read_line(name, sizeof name, "/proc/%d/comm", pid) ? keep_text(name) : NULL;
}

// From systemd's hierarchy or the unified one, or else any. NULL for the root, where one that has ended seems to be.
static const char *read_cgroup(int pid)
{
    char best[TEXT_SIZE] = "";
    FILE *file = open_text("/proc/%d/cgroup", pid);
    for (char line[2 * TEXT_SIZE], path[TEXT_SIZE]; file && fgets(line, sizeof line, file);) {
        const char *start = strstr(line, ":/");
        if (!start || sscanf(start, ":%511[^\n]", path) != 1 || !path[1])
            continue;
        if (!*best || strstr(line, "0::/") == line || strstr(line, ":name=systemd:/"))
            strcpy(best, path);
    }
    if (file)
        fclose(file);
    return *best ? keep_text(best) : NULL;
}

static void add_mapping(struct process *process, struct mapping mapping)
{
    if (mappings_in_all == MAX_MAPPINGS)
        return;
    mappings_in_all++;
    process->mappings = reallocate(process->mappings, process->mapping_count + 1, sizeof mapping);
    process->mappings[process->mapping_count++] = mapping;
}

// The kernel has two spellings for code that no file holds.
static const char *file_named(const char *name)
{
    return keep_text(*name && strcmp(name, "//anon") ? name : "[generated]");
}

static void read_mappings(struct process *process, int tid)
{
    FILE *maps = open_text("/proc/%d/maps", tid);
    for (char line[2 * TEXT_SIZE], rights[5]; maps && fgets(line, sizeof line, maps);) {
        struct mapping mapping;
        int name = 0;
        line[strcspn(line, "\n")] = '\0';
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %*s %n", &mapping.start, &mapping.end, rights, &name);
        if (name && strchr(rights, 'x')) {
            mapping.file = file_named(line + name);
            add_mapping(process, mapping);
        }
    }
    if (maps)
        fclose(maps);
}

static void drop_mappings(struct process *process)
{
    mappings_in_all -= process->mapping_count;
    free(process->mappings);
    process->mappings = NULL;
    process->mapping_count = 0;
}

static struct process *begin_process(int pid)
{
    struct process *process = &processes[pid % MAX_PROCESSES];
    drop_mappings(process);
    *process = (struct process){.pid = pid};
    return process;
}

static struct process *known_process(int pid)
{
    return pid > 0 && processes[pid % MAX_PROCESSES].pid == pid ? &processes[pid % MAX_PROCESSES] : NULL;
}

// By way of a thread, since the main one may have left.
static struct process *look_up(int pid, int tid, int64_t time)
{
    struct process *process = known_process(pid);
    if (!process) {
        process = begin_process(pid);
        process->program.name = read_name(pid);
        read_mappings(process, tid);
    }
    if (!process->cgroup_read || time - process->cgroup_read > CGROUP_LASTS_NS) {
        const char *cgroup = read_cgroup(tid);
        process->program.cgroup = cgroup ? cgroup : process->program.cgroup;
        process->cgroup_read = time;
    }
    return process;
}

static void note_fork(const struct happening *fork)
{
    const struct process *parent = look_up(fork->parent, fork->parent, fork->time);
    struct process *child = begin_process(fork->pid);
    *child = (struct process){.pid = fork->pid, .parent = fork->parent, .program = parent->program, .born = fork->time};
    for (int index = 0; child != parent && index < parent->mapping_count; index++)
        add_mapping(child, parent->mappings[index]);
}

static void note_exit(struct process *process, int64_t time)
{
    struct process *parent = known_process(process->parent);
    if (parent && time - process->born < YOUNG_NS)
        parent->childrens_ns += time - process->born;
    begin_process(process->pid)->pid = 0;
}

void note_happening(const struct happening *happening)
{
    if (happening->kind == LOST_TRACK) {
        for (int place = 0; place < MAX_PROCESSES; place++)
            begin_process(place)->pid = 0;
        return;
    }
    if (happening->kind == UNINTERESTING || happening->pid <= 0 || happening->parent < 0)
        return;
    struct process *process = known_process(happening->pid);
    if (process && happening->kind == MAPPED)
        add_mapping(process, (struct mapping){happening->start, happening->end, file_named(happening->name)});
    if (happening->pid != happening->tid)
        return;
    if (happening->kind == FORKED)
        note_fork(happening);
    if (happening->kind == EXECUTED) {
        process = process ? process : begin_process(happening->pid);
        drop_mappings(process);
    }
    if (process && (happening->kind == EXECUTED || happening->kind == RENAMED))
        process->program.name = keep_text(happening->name);
    if (process && happening->kind == EXITED)
        note_exit(process, happening->time);
}

static const char *file_at(const struct process *process, uint64_t address)
{
    for (int index = process->mapping_count; index--;)
        if (address >= process->mappings[index].start && address < process->mappings[index].end)
            return process->mappings[index].file;
    return NULL;
}

static bool is_c_library(const char *file)
{
    return file && (strstr(file, "/libc.so") || strstr(file, "/libc-2.") || strstr(file, "/ld-musl-"));
}

struct caller identify_caller(const struct happening *call)
{
    if (call->pid <= 0)
        return (struct caller){0};
    const struct process *process = look_up(call->pid, call->tid, call->time);
    struct caller caller = {.program = process->program, .worker = call->tid};
    if (process->born && call->time - process->born < YOUNG_NS)
        caller.worker = -process->parent;

    caller.file = call->address_count ? file_at(process, call->addresses[0]) : NULL;
    // The C library's syscall() only does as it is told.
    for (int place = 1; place < call->address_count && is_c_library(caller.file); place++) {
        const char *file = file_at(process, call->addresses[place]);
        caller.file = file ? file : caller.file;
    }
    caller.is_static = caller.file;
    for (int index = 0; caller.is_static && index < process->mapping_count; index++)
        caller.is_static = !is_c_library(process->mappings[index].file);
    return caller;
}

static double restless_thread_cpus(int tid)
{
    char line[100];
    struct thread before = threads[tid % MAX_THREADS], now = {.tid = tid, .asked = monotonic_ns()};
    read_line(line, sizeof line, "/proc/%d/schedstat", tid);
    if (sscanf(line, "%lld %lld", &now.running_ns, &now.waiting_ns) != 2)
        return 0;
    threads[tid % MAX_THREADS] = now;
    double elapsed = now.asked - before.asked, running = now.running_ns - before.running_ns;
    bool is_restless = before.tid == tid && running + now.waiting_ns - before.waiting_ns >= RESTLESS_SHARE * elapsed;
    return is_restless ? running / elapsed : 0;
}

double restless_cpus(int worker, int64_t turn_ns)
{
    if (worker > 0)
        return restless_thread_cpus(worker);
    struct process *parent = known_process(-worker);
    if (!parent)
        return 0;
    double children = (double)parent->childrens_ns / turn_ns;
    parent->childrens_ns = 0;
    return children < RESTLESS_SHARE ? 0 : round(children);
}

// The auxiliary vector starts with a small number. In a 32-bit process, an address shares that word.
static bool read_first_word(int pid, uint64_t *word)
{
    FILE *vector = open_text("/proc/%d/auxv", pid);
    bool found = vector && fread(word, sizeof *word, 1, vector) == 1 && *word;
    if (vector)
        fclose(vector);
    return found;
}

static bool is_listed(const struct running *list, int count, struct running one)
{
    for (const struct running *other = list; other < list + count; other++)
        if (other->program.name == one.program.name && other->program.cgroup == one.program.cgroup)
            return true;
    return false;
}

int list_running(struct running *list, int most)
{
    int count = 0;
    DIR *folder = opendir("/proc");
    for (struct dirent *entry; folder && count < most && (entry = readdir(folder));) {
        int pid = atoi(entry->d_name);
        uint64_t word;
        // A thread of the kernel has no such vector.
        if (pid <= 0 || !read_first_word(pid, &word))
            continue;
        struct running one = {{read_name(pid), read_cgroup(pid)}, word > UINT32_MAX};
        if (one.program.name && !is_listed(list, count, one))
            list[count++] = one;
    }
    if (folder)
        closedir(folder);
    return count;
}
