// Order statistics.
#pragma once

#include "support.h"

struct series {
    float *values;
    size_t count;
    size_t capacity;
};

struct summary {
    double median, min, p99, ci_low, ci_high;
};

void series_add(struct series *series, double value);
void series_free(struct series *series);

// These sort the series, which must not be empty.
double quantile(struct series *series, double fraction);
struct summary summarize(struct series *batches, struct series *round_medians);

double sorted_quantile(const struct series *series, double fraction);

// How many values to drop from each end of a sorted sample to leave a 95% interval for the median.
size_t interval_trim(size_t count);
