// Written by `make generated`, from audit's tables and from what it says of example hosts.
// clang-format off
#pragma once

#define BOOT_STAND_IN "tsc-early"
#define BOOT_RECORD "/var/lib/fleetclock/boot.json"
#define BOOT_UNIT "/etc/systemd/system/fleetclock-clocksource.service"
#define PICKED_AT_BOOT "auto"
#define INITIAL_PID_NAMESPACE "pid:[4026531836]"
#define MAX_VERDICTS 4
#define VERDICT_PATTERN "^(clocksource: |tsc: )?(timekeeping watchdog[^:]{0,20}: )?(Marking TSC unstable|Marking clocksource '?tsc'? (as )?unstable|Clocksource tsc unstable|Measured [0-9]+ cycles TSC warp)"
#define MAX_FREQUENCY_PPM 500
#define WARNING_PPM 400
#define WARNING_OFFSET_NS 1000
#define WARNING_NEAR_MISSES 3
#define BY_COMMAND_LINE "the kernel's command line"
#define BY_UNIT "fleetclock's unit"
#define SAY_BOOTING "The kernel is still calibrating. Look again shortly."
#define SAY_UNSEEN "The clocksources are not visible here, as in some sandboxes. Audit the host whose kernel this is."
#define SAY_CONTAINER "This is a container: the clocksource can be changed only on its host."
#define SAY_DEMOTED_IN_USE "The kernel has marked the TSC unstable and still runs on it, so the time may be wrong. Tune to %s by name. Only a reboot clears the mark. Look for a firmware update, or for a stall, suspend or migration."
#define SAY_NO_WAY_OUT "The kernel has marked the TSC unstable and still runs on it, so the time may be wrong. It offers no other source that is fit to use. Only a reboot clears the mark. Look for a firmware update, or for a stall, suspend or migration."
#define SAY_WRONG_RATE "The clock's rate is off by %s. Under a hypervisor, every source can share such an error: time each against an outside clock before you blame this one."
#define SAY_VMWARE_STALL "On VMware that usually means that the guest was kept off the CPU: look at the load and the power settings of the hypervisor's host."
#define SAY_COUNTER_FAULTY "The CPU's counter is faulty, so no source that reads it raw is safe. Look for a firmware update."
#define SAY_VDSO_ARGUMENT "vdso=0 on the command line sends every reading through the kernel, whatever the source. Remove it."
#define SAY_VDSO_MISSING "Even a coarse clock, which reads no source, enters the kernel, so no source would help. The vDSO is missing or unused, and nothing that was read says why. Check the kernel's build, the C library and any sandbox."
#define SAY_NO_RULE "No rule covers %s on this platform, and nothing shows another source to be safer."
#define SAY_CHOSEN "Someone chose %s on purpose, in %s."
#define SAY_CHOICE_IS_SAFE "It is safe here, and guests that are restored from snapshots can depend on it."
#define SAY_CHOICE_IN_DOUBT "If their reason holds, declare it in clocksource_name. If not, tune to %s by name."
#define SAY_FLAGS_UNKNOWN "Whether tsc is safe here depends on CPU flags that this record lacks. Run the audit playbook."
#define SAY_ARM_ERRATUM "Each reading enters the kernel, as when it works around a CPU erratum. There is nothing to switch to, and reading the counter directly is unsafe."
#define SAY_COSTLY_XEN "If this guest is never migrated, saved or suspended, tsc can be many times cheaper."
#define SAY_COSTLY_KVM "Each reading enters the kernel, as when the hypervisor does not declare its own TSC stable. Check the clocksource of the hypervisor's host."
#define SAY_COSTLY "Yet each reading enters the kernel. Check that the C library and any sandbox use the vDSO."
#define SAY_TICKS "%s advances only at timer ticks."
#define SAY_SYSTEM_CALL "On %s, each reading of the time is a system call."
#define SAY_SMALL_GAIN "The gain is small: %s is already read without a system call."
#define SAY_SMALL_GAIN_IF "The gain is small if %s is already read without a system call."
#define FOUND_DEMOTED_IN_USE "The kernel has marked the TSC unstable, and still runs on it."
#define FOUND_DEMOTED "The kernel has marked the TSC unstable, and runs on %s."
#define FOUND_NO_TSC "The kernel does not offer tsc, and runs on %s."
#define FOUND_COUNTER_FAULTY "The kernel keeps time by %s, and that counter is faulty."
#define FOUND_SYSTEM_CALL "Reading the time enters the kernel on %s."
#define FOUND_SLOW_SOURCE "The host runs on %s, although %s is offered and safe."
#define FOUND_NOT_INVARIANT "The CPU does not promise that its TSC keeps one rate, and the host runs on it."
#define FOUND_FAST "%s runs too fast."
#define FOUND_SLOW "%s runs too slowly."
#define FOUND_IN_DOUBT "The host runs on %s, which is in doubt here."
#define FOUND_OFF_BEST "The host runs on %s, and should run on %s."
#define FOUND_UNSEEN "The host's clocksource cannot be seen."
#define FIX_ARGUMENT "Unless it was added for a reason that still holds, remove it and reboot."
#define SLOW_SOURCES ((const char *const[]){"hpet", "acpi_pm", "pit", "hyperv_clocksource_msr", "hyperv_clocksource", "arch_mmio_counter", "jiffies", "refined-jiffies", 0})
#define TICKING_SOURCES ((const char *const[]){"jiffies", "refined-jiffies", 0})
#define DISABLE_TSC ((const char *const[]){"tsc=unstable", "notsc", 0})
#define FAULTS ((const char *const[]){"warp", "watchdog", 0})
#define PROMISE_TSC ((const char *const[]){"constant_tsc", "tsc_reliable", 0})
#define INVARIANT ((const char *const[]){"constant_tsc", "nonstop_tsc", 0})
#define RETRIED ((const char *const[]){" times before success", 0})
#define SKIPPED ((const char *const[]){"clock-skew test skipped", "Long readout interval, skipping watchdog check", " read timed out. Readout sequence took", "clocksource: Watchdog remote CPU ", 0})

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

static const struct { const char *cause, *reason; } LOSSES[] __attribute__((unused)) = {
    {"argument", "The command line turns the TSC off. Find out why before you remove that argument and reboot."},
    {"warp", "The CPUs' counters were out of step at boot, a fault of the firmware or the hypervisor. Update that. tsc=reliable would only hide the fault, and spans timed by the raw counter are unsafe here."},
    {"watchdog", "The kernel's watchdog gave up on the TSC. Only a reboot brings it back, and clocksource_force cannot. Look for a firmware update, or for a stall, suspend or migration at that moment."},
    {"boot-check", "The kernel judged this machine's TSC unfit at boot. Look for a firmware update."},
    {"unknown", "The kernel does not offer tsc, so it has most likely marked it unstable. Only a reboot brings it back. Look for the reason in this boot's kernel log, as root, or wherever that log is collected."},
};

static const struct { const char *word, *message; } ARGUMENTS[] __attribute__((unused)) = {
    {"tsc=reliable", "tsc=reliable stops the kernel watching the TSC, so a quiet log proves nothing and drift after a migration goes unseen."},
    {"tsc=nowatchdog", "tsc=nowatchdog stops the kernel watching the TSC, so a quiet log proves nothing and drift after a migration goes unseen."},
    {"tsc=unstable", "tsc=unstable keeps the kernel from using the TSC as a clocksource."},
    {"notsc", "notsc keeps the kernel from using the TSC as a clocksource."},
    {"vdso=0", "vdso=0 sends every reading of the time through the kernel."},
    {"no-kvmclock", "no-kvmclock takes away the clock that stays right across a live migration."},
    {"no-kvmclock-vsyscall", "no-kvmclock-vsyscall makes each reading of kvm-clock a system call."},
    {"nohpet", "nohpet changes whether the HPET can serve as the TSC's watchdog and as the fallback."},
};

static const struct { const char *rule, *needs, *sources, *reason; _Bool insists; } PLATFORMS[] __attribute__((unused)) = {
    {"arm", "", "arch_sys_counter", "On Arm the architected counter is the one source to use, in guests too.", 0},
    {"ec2-xen", "aws offers:xen offers:tsc constant_tsc", "tsc xen", "AWS recommends tsc on its Xen instance types, where reading xen usually takes a system call.", 1},
    {"ec2-nitro", "aws offers:tsc constant_tsc", "tsc kvm-clock", "AWS recommends tsc on all Intel and AMD instance types. Its earlier advice for Nitro was kvm-clock.", 1},
    {"google-cloud", "gcp offers:kvm-clock", "kvm-clock tsc", "Google ships images on both kvm-clock and tsc, and reports no difference in performance.", 0},
    {"hyperv-invariant", "offers:hyperv_clocksource_tsc_page offers:tsc tsc_reliable", "tsc hyperv_clocksource_tsc_page", "This Hyper-V host scales the TSC across live migration, so tsc and the reference page are both safe.", 0},
    {"hyperv-trusted-tsc", "offers:hyperv_clocksource_tsc_page tsc-first", "tsc hyperv_clocksource_tsc_page", "The kernel rates tsc above Hyper-V's reference page, as it does in the root partition, which never migrates.", 0},
    {"hyperv", "", "hyperv_clocksource_tsc_page", "Hyper-V keeps its reference page right across live migration. Linux sets the plain TSC aside here by design.", 0},
    {"xen-trusted-tsc", "offers:xen tsc-first", "tsc xen", "The kernel rates tsc above xen, as it does in dom0 and where Xen promises an invariant, native TSC.", 0},
    {"xen", "", "xen", "Outside EC2, a Xen guest on tsc can freeze or lose time when its host suspends or it is migrated.", 0},
    {"kvm-invariant", "offers:kvm-clock constant_tsc nonstop_tsc", "tsc kvm-clock", "The hypervisor promises an invariant TSC, so tsc and kvm-clock are both safe, and usually a few nanoseconds apart.", 0},
    {"kvm-trusted-tsc", "offers:kvm-clock tsc-first", "tsc kvm-clock", "The hypervisor promises an invariant TSC, so tsc and kvm-clock are both safe, and usually a few nanoseconds apart.", 0},
    {"kvm", "", "kvm-clock", "The hypervisor does not promise an invariant TSC. kvm-clock stays right after a live migration; tsc may not.", 0},
    {"vmware", "vmware", "tsc", "VMware gives its guests a TSC that is fit for timekeeping, and the kernel relies on that.", 0},
    {"invariant-tsc", "constant_tsc nonstop_tsc", "tsc", "The CPU promises that its TSC runs at one rate in every power state.", 0},
    {"kernel-choice", "tsc-first", "tsc", "The kernel rates tsc highest, and no hypervisor offers a clock of its own.", 0},
};
