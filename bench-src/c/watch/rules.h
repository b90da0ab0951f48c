// Written by `make generated` from kernel/sources.py, kernel/log.py and advice/situation.py.
// clang-format off
#pragma once

#define BOOT_STAND_IN "tsc-early"
#define BOOT_RECORD "/var/lib/fleetclock/boot.json"
#define PICKED_AT_BOOT "auto"
#define MAX_VERDICTS 4
#define VERDICT_PATTERN "^(clocksource: |tsc: )?(timekeeping watchdog[^:]{0,20}: )?(Marking TSC unstable|Marking clocksource '?tsc'? (as )?unstable|Clocksource tsc unstable|Measured [0-9]+ cycles TSC warp)"
#define SLOW_SOURCES ((const char *const[]){"hpet", "acpi_pm", "pit", "hyperv_clocksource_msr", "hyperv_clocksource", "arch_mmio_counter", "jiffies", "refined-jiffies", 0})
#define DISABLE_TSC ((const char *const[]){"tsc=unstable", "notsc", 0})
#define FAULTS ((const char *const[]){"warp", "watchdog", 0})
#define PROMISE_TSC ((const char *const[]){"constant_tsc", "tsc_reliable", 0})

static const struct { const char *words, *cause; } CAUSES[] __attribute__((unused)) = {
    {"boot parameter", "argument"},
    {"running on Hyper-V", "hyperv"},
    {"TSC warp", "warp"},
    {"check_tsc_sync", "warp"},
    {"watchdog", "watchdog"},
    {"Marking clocksource", "watchdog"},
    {"Clocksource tsc unstable", "watchdog"},
    {"Marking TSC unstable", "boot-check"},
};
