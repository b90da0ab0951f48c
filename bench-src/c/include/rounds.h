// A round is one fresh process that runs every team of the plan once.
#pragma once

#include "statistics.h"
#include "team.h"

// The argument with which the program starts itself.
#define ROUND_ARGUMENT "--internal-round"

// All that was measured of one benchmark by one team.
struct row {
    const struct team *team;
    int benchmark;
    struct series batches;
    struct series round_medians;
    struct series rates;
    struct cpu_usage usage;
};

struct rounds {
    struct row *rows;
    int row_count;
    int completed;
    bool pinned;
    bool executed; // false where a round could only be forked
};

struct rounds prepare_rounds(const struct plan *plan);
void run_round(const struct plan *plan, struct rounds *rounds);
void free_rounds(struct rounds *rounds);

// The main function of a round's process.
__attribute__((noreturn)) void serve_round(bool executed);
