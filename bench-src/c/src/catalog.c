#include "benchmark.h"

#include <stdlib.h>
#include <string.h>

static const struct benchmark *const families[] = {
    clock_benchmarks,
    span_benchmarks,
    cache_benchmarks,
};

const struct benchmark *catalog_at(int index)
{
    for (size_t family = 0; family < COUNT(families); family++)
        for (const struct benchmark *benchmark = families[family]; benchmark->name; benchmark++)
            if (index-- == 0)
                return benchmark;
    return NULL;
}

int catalog_size(void)
{
    int size = 0;
    while (catalog_at(size))
        size++;
    if (size > MAX_BENCHMARKS)
        fail(EXIT_FAILURE, "the catalog has %d benchmarks; raise MAX_BENCHMARKS", size);
    return size;
}

int catalog_find(const char *name)
{
    for (int index = 0; catalog_at(index); index++)
        if (!strcmp(catalog_at(index)->name, name))
            return index;
    return -1;
}
