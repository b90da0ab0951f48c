// What the CPU, the hypervisor and the kernel say of the counter.
#include "health.h"

#include <string.h>

// Twice what NTP can correct, since the clock that we measure by has an error of its own.
#define EXACT_PPM 1000
// A crystal's nominal frequency ignores spread-spectrum clocking, and the kernel lets its first calibration be 1% off.
#define NOMINAL_PPM 10000

#if defined(__x86_64__)

struct registers {
    uint32_t eax, ebx, ecx, edx;
};

static struct registers ask_cpu(uint32_t leaf)
{
    struct registers answer;
    __asm__ volatile("cpuid"
                     : "=a"(answer.eax), "=b"(answer.ebx), "=c"(answer.ecx), "=d"(answer.edx)
                     : "a"(leaf), "c"(0));
    return answer;
}

// A leaf beyond the last of its range answers with another leaf's data.
static struct registers cpuid(uint32_t leaf)
{
    return ask_cpu(leaf & 0xffff0000).eax >= leaf ? ask_cpu(leaf) : (struct registers){0};
}

static double hypervisor_hz(void)
{
    struct registers vendor = ask_cpu(0x40000000);
    bool has_timing_leaf = !memcmp(&vendor.ebx, "KVMK", 4) || !memcmp(&vendor.ebx, "VMwa", 4);
    return has_timing_leaf ? cpuid(0x40000010).eax * 1e3 : 0;
}

// A kernel that offers tsc has set its BogoMIPS to twice the counter's MHz. Sandboxes make up other figures.
static double kernel_hz(const char *root)
{
    char line[512];
    read_line(line, sizeof line, "%s/sys/devices/system/clocksource/clocksource0/available_clocksource", root);
    bool offered = false;
    for (char *name = strtok(line, " "); name; name = strtok(NULL, " "))
        offered |= !strcmp(name, "tsc");
    FILE *cpus = offered ? open_text("%s/proc/cpuinfo", root) : NULL;
    if (!cpus)
        return 0;
    double bogomips = 0;
    while (fgets(line, sizeof line, cpus) && sscanf(line, "bogomips : %lf", &bogomips) != 1) {
    }
    fclose(cpus);
    return bogomips * 1e6 / 2;
}

struct declaration read_declaration(const char *root)
{
    bool invariant = cpuid(0x80000007).edx >> 8 & 1, is_guest = cpuid(1).ecx >> 31;
    if (is_guest && hypervisor_hz())
        return (struct declaration){true, invariant, hypervisor_hz(), "hypervisor", EXACT_PPM};
    // A guest may be shown its host's crystal, and yet have its counter scaled.
    struct registers crystal = cpuid(0x15);
    if (!is_guest && crystal.eax && crystal.ebx && crystal.ecx)
        return (struct declaration){true, invariant, (double)crystal.ecx * crystal.ebx / crystal.eax, "cpu",
                                    NOMINAL_PPM};
    return (struct declaration){true, invariant, kernel_hz(root), "kernel", NOMINAL_PPM};
}

#else

struct declaration read_declaration(const char *root)
{
    (void)root;
    uint64_t hz;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hz));
    return (struct declaration){.hz = hz, .by = "cpu", .tolerance_ppm = EXACT_PPM};
}

#endif
