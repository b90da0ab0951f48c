// What audit would say of a host that has no inventory and no measurements.
#pragma once

#include "watch.h"

enum { MAX_FINDINGS = 16, MAX_SAFE_SOURCES = 4, SENTENCE_SIZE = 1200 };

struct situation {
    const struct host *host;
    const char *tsc_lost; // as why_tsc_is_lost() gives it
    enum path path;
    bool lacks_vdso;          // even a coarse clock enters the kernel
    double error_ppm;         // positive for a source that runs fast
    const char *offset_fault; // NULL, or what the comparison of CPUs proved
};

struct judgement {
    const char *action, *rule;
    char clocksource[NAME_SIZE];
    char reasons[SENTENCE_SIZE];
    // Only those that audit would call a warning or worse, with causes before symptoms.
    struct finding {
        const char *id;
        char message[TEXT_SIZE];
    } findings[MAX_FINDINGS];
    int finding_count;
};

void judge(const struct situation *seen, struct judgement *judgement);
