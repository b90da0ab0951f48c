// Small things that every other file needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

enum { EXIT_USAGE = 2 };

// What fail() calls the program, and what it runs first, if anything.
extern const char *program_name;
extern void (*before_failing)(void);

// Prints the message and ends the process with that status.
__attribute__((noreturn, format(printf, 2, 3))) void fail(int status, const char *format, ...);

// Zeroed memory. These never return NULL.
void *allocate(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);

int64_t monotonic_ns(void);
void sleep_ns(int64_t duration);

// What a time daemon has told the kernel. The correction is positive where it speeds the clock up.
struct ntp_state {
    bool known, in_step;
    double correction_ppm;
};

struct ntp_state read_ntp_state(void);

// Both take a printf format for the path.
__attribute__((format(printf, 1, 2))) FILE *open_text(const char *format, ...);
__attribute__((format(printf, 3, 4))) bool read_line(char *line, size_t size, const char *format, ...);

bool comma_list_has(const char *list, const char *word);

// Adds to the text, after a space unless it is empty. What does not fit is cut off.
__attribute__((format(printf, 3, 4))) void add_sentence(char *text, size_t size, const char *format, ...);
