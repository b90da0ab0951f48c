#include "statistics.h"

#include <math.h>
#include <stdlib.h>

void series_add(struct series *series, double value)
{
    if (series->count == series->capacity) {
        series->capacity += series->capacity / 2 + 16;
        series->values = reallocate(series->values, series->capacity, sizeof *series->values);
    }
    series->values[series->count++] = value;
}

void series_free(struct series *series)
{
    free(series->values);
    *series = (struct series){0};
}

static int ascending(const void *left, const void *right)
{
    float first = *(const float *)left, second = *(const float *)right;
    return (first > second) - (first < second);
}

double quantile(struct series *series, double fraction)
{
    qsort(series->values, series->count, sizeof *series->values, ascending);
    return sorted_quantile(series, fraction);
}

double sorted_quantile(const struct series *series, double fraction)
{
    double rank = fraction * (series->count - 1);
    double below = series->values[(size_t)floor(rank)], above = series->values[(size_t)ceil(rank)];
    return below + (above - below) * (rank - floor(rank));
}

// Each value falls below the true median with even odds, so the chance of a miss is a binomial tail.
size_t interval_trim(size_t count)
{
    double term = pow(0.5, count), tail = term;
    for (size_t trim = 0;; trim++) {
        term *= (double)(count - trim) / (trim + 1);
        tail += term;
        if (tail > 0.025)
            return trim;
    }
}

struct summary summarize(struct series *batches, struct series *round_medians)
{
    struct summary summary = {.median = quantile(round_medians, 0.5)};
    summary.p99 = quantile(batches, 0.99);
    summary.min = batches->values[0];

    size_t trim = interval_trim(round_medians->count);
    summary.ci_low = round_medians->values[trim];
    summary.ci_high = round_medians->values[round_medians->count - 1 - trim];
    return summary;
}
