// The CPU's own counter.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

static inline int64_t join_halves(uint32_t high, uint32_t low)
{
    return (int64_t)((uint64_t)high << 32 | low);
}

static inline int64_t rdtsc(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return join_halves(high, low);
}

static inline int64_t rdtscp(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtscp" : "=a"(low), "=d"(high) : : "rcx", "memory");
    return join_halves(high, low);
}

static inline int64_t lfence_rdtsc(void)
{
    __asm__ volatile("lfence" : : : "memory");
    return rdtsc();
}

#elif defined(__aarch64__)

// Without the barrier, the read may be done early and out of order.
static inline int64_t cntvct(void)
{
    int64_t ticks;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
}

#else
#error "fleetclock-bench supports x86-64 and arm64"
#endif
