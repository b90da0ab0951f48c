// The kernel's verdict on the TSC, its last switch and its watchdog's near misses, from the ring of its log.
#define _GNU_SOURCE
#include "rules.h"
#include "watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SWITCHED "Switched to clocksource "
// A log that is flooded has no end.
#define MAX_RECORDS 1000000
// From <linux/magic.h> and syslog(2).
enum { PROC_MAGIC = 0x9fa0, READ_ALL = 3, SIZE_OF_RING = 10 };

struct scan {
    regex_t pattern;
    const char *current; // NULL to count near misses alone
    size_t verdicts, best_cause;
    struct kernel_log *log;
};

static bool has_one_of(const char *text, const char *const *phrases)
{
    while (*phrases && !strstr(text, *phrases))
        phrases++;
    return *phrases;
}

static void take_verdict(struct scan *scan, const char *text, int64_t at)
{
    const char *switched = strstr(text, SWITCHED);
    if (switched && !strcmp(switched + strlen(SWITCHED), scan->current))
        scan->log->switched_at = at;
    if (scan->verdicts == MAX_VERDICTS || regexec(&scan->pattern, text, 0, NULL, 0))
        return;
    if (!scan->verdicts++)
        scan->log->verdict_at = at;
    for (size_t index = 0; index < scan->best_cause; index++)
        if (strstr(text, CAUSES[index].words)) {
            scan->best_cause = index;
            copy_printable(scan->log->cause, sizeof scan->log->cause, CAUSES[index].cause);
            copy_printable(scan->log->verdict, sizeof scan->log->verdict, text);
        }
}

static void take_message(struct scan *scan, const char *text, int64_t microseconds)
{
    // Never 0, which stands for no line.
    int64_t at = microseconds * MICROSECOND + 1;
    if (scan->current)
        take_verdict(scan, text, at);
    // A busy boot has near misses that say nothing of the host.
    if (at <= scan->log->counted_to || at < BOOTING_NS)
        return;
    bool retried = has_one_of(text, RETRIED), skipped = has_one_of(text, SKIPPED);
    scan->log->retries += retried;
    scan->log->skips += skipped;
    if (retried || skipped)
        scan->log->counted_to = at;
}

// The kernel gives one record for each read, and refuses a buffer that is too small for it.
static bool scan_records(int descriptor, struct scan *scan)
{
    char records[16384];
    for (int count = 0; count < MAX_RECORDS; count++) {
        ssize_t length = read(descriptor, records, sizeof records - 1);
        if (length < 0 && errno == EPIPE) // the ring overwrote the record that was next
            continue;
        if (length <= 0)
            return length == 0 || errno == EAGAIN;
        records[length] = '\0';
        for (char *rest = records, *record; (record = strsep(&rest, "\n"));) {
            const char *text = strchr(record, ';');
            int64_t microseconds;
            if (text && sscanf(record, "%*u,%*u,%" SCNd64, &microseconds) == 1)
                take_message(scan, text + 1, microseconds);
        }
    }
    return true;
}

// Lines are <level>[seconds][caller] text, and a kernel may leave out either bracket.
static bool scan_by_system_call(struct scan *scan)
{
    // Each line gains those on its way out.
    int size = 2 * klogctl(SIZE_OF_RING, NULL, 0);
    if (size < 0)
        return false;
    char *lines = reallocate(NULL, size + 1, 1);
    int length = klogctl(READ_ALL, lines, size);
    lines[length < 0 ? 0 : length] = '\0';
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        int64_t seconds = 0, microseconds = 0;
        int start = 0;
        sscanf(line, "<%*u>%n[%" SCNd64 ".%" SCNd64 "]%n[%*[ TC]%*u]%n", &start, &seconds, &microseconds, &start,
               &start);
        take_message(scan, line + start + (line[start] == ' '), seconds * 1000000 + microseconds);
    }
    free(lines);
    return length >= 0;
}

static bool is_of_this_kernel(const char *root)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc", root);
    struct statfs found;
    return !statfs(path, &found) && found.f_type == PROC_MAGIC;
}

bool read_kernel_log(const char *root, const char *current, int64_t counted_to, struct kernel_log *log)
{
    *log = (struct kernel_log){.counted_to = counted_to};
    struct scan scan = {.current = current, .best_cause = COUNT(CAUSES), .log = log};
    if (current && regcomp(&scan.pattern, VERDICT_PATTERN, REG_EXTENDED | REG_NOSUB))
        fail(EXIT_FAILURE, "out of memory");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/kmsg", root);
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    // The device is closed by printk.devkmsg=off, and to a container. It comes first, as it outlasts dmesg --clear.
    bool was_read =
        descriptor >= 0 ? scan_records(descriptor, &scan) : is_of_this_kernel(root) && scan_by_system_call(&scan);
    if (descriptor >= 0)
        close(descriptor);
    if (current)
        regfree(&scan.pattern);
    return was_read;
}
