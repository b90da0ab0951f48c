// Finds the data page, and tries the layouts that kernels have had at every place in it.
#include "vvar.h"

#include <inttypes.h>
#include <unistd.h>

#define AGREEMENTS 2000
#define KERNEL_UPDATES 2
#define LONGEST_TRIAL_NS (100 * MILLISECOND)
// We round the base and the rest apart, and the kernel rounds their sum.
#define ROUNDING_NS 2

// Bytes from the sequence count.
static const struct layout {
    int multiplier, seconds, shifted_ns;
} layouts[] = {
    {32, 40, 48}, // with a limit on cycles before the mask, as on current x86 kernels
    {24, 32, 40},
    {24, 40, 32}, // nanoseconds first, as on x86 before the clocks had an array
};
enum { LAYOUT_BYTES = 56 };

static const char *find_page(void)
{
    FILE *maps = open_text("/proc/self/maps");
    if (!maps)
        return NULL;
    uintptr_t start = 0;
    for (char line[512], name[8]; fgets(line, sizeof line, maps); start = 0)
        if (sscanf(line, "%" SCNxPTR "-%*x %*s %*s %*s %*s %7s", &start, name) == 2 && !strcmp(name, "[vvar]"))
            break;
    fclose(maps);
    return (const char *)start;
}

// Parts of the mapping fault when they are touched. The kernel, asked to copy such a part, only returns an error.
static bool is_readable(const char *page)
{
    int ends[2];
    if (pipe(ends))
        return false;
    bool readable = write(ends[1], page, VVAR_BYTES) == VVAR_BYTES;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

// Lets through only what is safe to do arithmetic on.
static bool is_plausible(const struct vvar *vvar)
{
    uint64_t now = fleetclock_clock_(CLOCK_REALTIME) / SECOND;
    return *vvar->seconds - now + 10 <= 20 && *vvar->multiplier && vvar->multiplier[1] - 1 < 32;
}

// A count that stays odd is not a seqlock's, and copy_vvar would wait on it for ever.
static bool comes_to_rest(const struct vvar *vvar, int64_t deadline)
{
    while (*vvar->sequence & 1)
        if (monotonic_ns() > deadline)
            return false;
    return true;
}

static bool falls_between_real_readings(const struct vvar *vvar)
{
    struct fleetclock_timer copy = {0};
    int64_t before = fleetclock_clock_(CLOCK_REALTIME), ticks = 0;
    if (!copy_vvar(vvar, &copy, &ticks))
        return false;
    int64_t after = fleetclock_clock_(CLOCK_REALTIME);
    __int128 reading = copy.base.ns + ((((__int128)ticks - copy.base.ticks) * copy.period) >> 32);
    return reading >= before - ROUNDING_NS && reading <= after + ROUNDING_NS;
}

// Every reading must agree, before and after the kernel has rewritten the page.
static bool keeps_agreeing(const struct vvar *vvar)
{
    int64_t deadline = monotonic_ns() + LONGEST_TRIAL_NS;
    uint32_t first = *vvar->sequence;
    for (int agreed = 0;; agreed++) {
        bool late = monotonic_ns() > deadline;
        if (!comes_to_rest(vvar, monotonic_ns() + LONGEST_TRIAL_NS) || !falls_between_real_readings(vvar))
            return false;
        if (agreed >= AGREEMENTS && (late || *vvar->sequence - first >= 2 * KERNEL_UPDATES))
            return true;
    }
}

const char *find_layout(const char *page, struct vvar *vvar)
{
    for (const char *data = page; data + LAYOUT_BYTES <= page + VVAR_BYTES; data += sizeof(uint64_t)) {
        for (const struct layout *layout = layouts; layout < layouts + COUNT(layouts); layout++) {
            *vvar = (struct vvar){
                .sequence = (const uint32_t *)data,
                .multiplier = (const uint32_t *)(data + layout->multiplier),
                .seconds = (const uint64_t *)(data + layout->seconds),
                .shifted_ns = (const uint64_t *)(data + layout->shifted_ns),
                .mode = ((const volatile uint32_t *)data)[1],
            };
            if (is_plausible(vvar) && keeps_agreeing(vvar))
                return NULL;
        }
    }
    *vvar = (struct vvar){0};
    return "no known layout of the kernel's data page agrees with clock_gettime";
}

const char *open_vvar(struct vvar *vvar)
{
    *vvar = (struct vvar){0};
    const char *obstacle = fleetclock_obstacle_(), *page = find_page();
    if (obstacle)
        return obstacle;
    if (!page || !is_readable(page))
        return "the kernel maps no data page that can be read";
    // One step of the wall clock can spoil one search.
    return find_layout(page, vvar) ? find_layout(page, vvar) : NULL;
}
