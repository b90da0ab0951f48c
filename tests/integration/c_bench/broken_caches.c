// Gives the check a cached clock with the named fault, and prints what it found.
#include "cache.h"

#include <string.h>

static const char *fault;
static int64_t frozen_ns, reads;
static __thread int64_t private_copy;

static int64_t read_faulty(void)
{
    if (!strcmp(fault, "steps-back"))
        return frozen_ns - __atomic_add_fetch(&reads, 1, __ATOMIC_RELAXED);
    if (!strcmp(fault, "copy-for-each-thread")) {
        if (!private_copy)
            private_copy = frozen_ns + __atomic_add_fetch(&reads, 1, __ATOMIC_RELAXED);
        return private_copy;
    }
    return realtime_ns() + (strcmp(fault, "ahead") ? 0 : SECOND);
}

int main(int argc, char **argv)
{
    fault = argv[argc - 1];
    frozen_ns = realtime_ns() - 60 * SECOND;
    struct cache_figures found =
        check_cache(&(struct cache){.read = read_faulty, .unit_ns = MILLISECOND}, 200 * MILLISECOND, 1);
    printf("%d %d %.0f %.0f\n", found.backwards_within > 0, found.backwards_between > 0, 100 * found.outside_share,
           found.stale_median_ns / (10 * SECOND));
    return 0;
}
