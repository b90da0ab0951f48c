// The kernel's verdict on the TSC, and its last switch, from the ring of its log.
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
#include <unistd.h>

#define SWITCHED "Switched to clocksource "
// A log that is flooded has no end.
#define MAX_RECORDS 1000000

struct scan {
    regex_t pattern;
    const char *current;
    size_t verdicts, best_cause;
    struct kernel_log *log;
};

static void take_record(struct scan *scan, const char *record)
{
    const char *text = strchr(record, ';');
    int64_t microseconds;
    if (!text++ || sscanf(record, "%*u,%*u,%" SCNd64, &microseconds) != 1)
        return;
    // Never 0, which stands for no line.
    int64_t at = microseconds * MICROSECOND + 1;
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
        for (char *rest = records, *record; (record = strsep(&rest, "\n"));)
            take_record(scan, record);
    }
    return true;
}

bool read_kernel_log(const char *root, const char *current, struct kernel_log *log)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/kmsg", root);
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool was_read = true;
    if (log) {
        struct scan scan = {.current = current, .best_cause = COUNT(CAUSES), .log = log};
        if (regcomp(&scan.pattern, VERDICT_PATTERN, REG_EXTENDED | REG_NOSUB))
            fail(EXIT_FAILURE, "out of memory");
        was_read = scan_records(descriptor, &scan);
        regfree(&scan.pattern);
    }
    close(descriptor);
    return was_read;
}
