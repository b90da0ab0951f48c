#include "support.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

const char *program_name = "fleetclock-bench";
void (*before_failing)(void);

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (before_failing)
        before_failing();
    fprintf(stderr, "%s: ", program_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(status);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    memory = realloc(memory, (count ? count : 1) * size);
    if (!memory)
        fail(EXIT_FAILURE, "out of memory; try a lower --max-workers or a shorter --profile");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return memset(reallocate(NULL, count, size), 0, count * size);
}

int64_t monotonic_ns(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now))
        fail(EXIT_FAILURE, "cannot read the monotonic clock: %s", strerror(errno));
    return now.tv_sec * SECOND + now.tv_nsec;
}

struct ntp_state read_ntp_state(void)
{
    // With no mode bits set, adjtimex only reads.
    struct timex state = {0};
    if (adjtimex(&state) < 0)
        return (struct ntp_state){0};
    // `freq` stops at 500 ppm. Some daemons put the rest into `tick`, the microseconds in a hundredth of a second.
    return (struct ntp_state){true, !(state.status & STA_UNSYNC), state.freq / 65536.0 + (state.tick - 10000) * 100};
}

void sleep_ns(int64_t duration)
{
    struct timespec left = {duration / SECOND, duration % SECOND};
    while (duration > 0 && nanosleep(&left, &left) && errno == EINTR) {
    }
}

__attribute__((format(printf, 1, 0))) static FILE *open_formatted(const char *format, va_list arguments)
{
    char path[PATH_MAX];
    return vsnprintf(path, sizeof path, format, arguments) < (int)sizeof path ? fopen(path, "re") : NULL;
}

FILE *open_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    FILE *file = open_formatted(format, arguments);
    va_end(arguments);
    return file;
}

bool read_line(char *line, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    FILE *file = open_formatted(format, arguments);
    va_end(arguments);

    bool found = file && fgets(line, (int)size, file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    if (file)
        fclose(file);
    return found;
}

bool comma_list_has(const char *list, const char *word)
{
    for (;;) {
        size_t length = strcspn(list, ",");
        if (length == strlen(word) && !strncmp(list, word, length))
            return true;
        if (!list[length])
            return false;
        list += length + 1;
    }
}

void add_sentence(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    if (used && used + 1 < size)
        text[used++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}
