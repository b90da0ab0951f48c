// The kernel's own base, multiplier and shift, read from its data page. The layout is private, and so is this file.
#pragma once

#include "fleetclock/span.h"
#include "support.h"

enum { VVAR_BYTES = 4096 };

// All null until a layout is found.
struct vvar {
    const volatile uint32_t *sequence;   // the clock's mode and its last cycle follow
    const volatile uint32_t *multiplier; // the shift follows
    const volatile uint64_t *seconds, *shifted_ns;
    uint32_t mode;
};

// These return NULL, or the reason why timers that use `vvar` will fall back to clock_gettime.
const char *open_vvar(struct vvar *vvar);
const char *find_layout(const char *page, struct vvar *vvar); // in VVAR_BYTES that can be read

// Copies the kernel's figures under its seqlock, and reads the counter meanwhile. False once it uses another source.
FLEETCLOCK_INLINE bool copy_vvar(const struct vvar *vvar, struct fleetclock_timer *copy, int64_t *ticks)
{
    while (FLEETCLOCK_USUALLY(vvar->sequence)) {
        uint32_t sequence = __atomic_load_n(vvar->sequence, __ATOMIC_ACQUIRE);
        if (vvar->sequence[1] != vvar->mode)
            break;
        *ticks = fleetclock_ticks();
        uint32_t shift = vvar->multiplier[1];
        copy->base.ticks = *(const volatile int64_t *)(vvar->sequence + 2);
        copy->base.ns = *vvar->seconds * SECOND + (*vvar->shifted_ns >> (shift & 63));
        copy->period = (uint64_t)*vvar->multiplier << ((32 - shift) & 63);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (FLEETCLOCK_USUALLY(*vvar->sequence == sequence && !(sequence & 1)))
            return copy->counting = true;
    }
    return copy->counting = false;
}

// Fills `copy`, with which fleetclock_end then ends the span.
FLEETCLOCK_INLINE struct fleetclock_mark start_on_vvar(const struct vvar *vvar, struct fleetclock_timer *copy)
{
    int64_t ticks = 0;
    return copy_vvar(vvar, copy, &ticks) ? fleetclock_mark_(0, ticks, true) : fleetclock_start_slowly_();
}
