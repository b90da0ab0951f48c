// What is measured after the costs: spans under load, tails, noisy neighbours and the counter's health.
#pragma once

#include "health.h"
#include "neighbours.h"
#include "spans.h"
#include "tails.h"

// Of one benchmark with one thread.
struct study {
    struct span_load load;
    struct span_errors errors;
    struct tail tail;
    double instructions,
        cache_misses; // for each call; known only if `instructions` is positive and they are not negative
    struct neighbours neighbours;
};

struct options;
struct results;

// Call the first before the rounds, and the second once they are summed up.
struct child begin_studies(const struct options *options, const bool runnable[MAX_BENCHMARKS]);
void finish_studies(const struct options *options, const struct child *error_sampler, struct results *results);
void study_counter(const struct options *options, struct results *results);

void put_study(const struct study *study);
void put_tail_conditions(const struct tail_conditions *conditions);
void put_health(const struct health *health, const char *reference);
void print_studies(const struct results *results);
