"""Which clocksources suit which platform. Both the advice and a baked image's boot rule are made from this table."""

from __future__ import annotations

from typing import AbstractSet, NamedTuple

from ..kernel.sources import HYPERV_PAGE

INVARIANT = ("constant_tsc", "nonstop_tsc")

KERNEL_TSC = "Linux, arch/x86/kernel/tsc.c"
KERNEL_CORE = "Linux, kernel/time/clocksource.c"
KERNEL_KVM = "Linux, arch/x86/kernel/kvmclock.c"
KERNEL_ARM = "Linux, drivers/clocksource/arm_arch_timer.c"
KERNEL_VMWARE = "Linux, arch/x86/kernel/cpu/vmware.c"
_KERNEL_XEN = "Linux, arch/x86/xen/time.c"
_KERNEL_HYPERV = "Linux, Documentation/virt/hyperv/clocks.rst"
_AWS = "AWS Knowledge Center, on managing the clock source of EC2 instances that run Linux"


class Platform(NamedTuple):
    """One row. `needs` has CPU flags, `offers:NAME`, `tsc-first` (by the kernel's rating), `aws`, `gcp`, `vmware`."""

    rule: str
    needs: tuple[str, ...]
    # The safe sources, best first.
    sources: tuple[str, ...]
    reason: str
    reference: str
    # Whether to leave one safe source for a better one. Only a vendor's word justifies that.
    insists: bool = False


_KVM_INVARIANT = (
    "The hypervisor promises an invariant TSC, so tsc and kvm-clock are both safe, and usually a few nanoseconds apart."
)

# The first row that fits decides.
PLATFORMS = (
    Platform(
        "arm",
        (),
        ("arch_sys_counter",),
        "On Arm the architected counter is the one source to use, in guests too.",
        KERNEL_ARM,
    ),
    Platform(
        "ec2-xen",
        ("aws", "offers:xen", "offers:tsc", "constant_tsc"),
        ("tsc", "xen"),
        "AWS recommends tsc on its Xen instance types, where reading xen usually takes a system call.",
        _AWS,
        insists=True,
    ),
    Platform(
        "ec2-nitro",
        ("aws", "offers:tsc", "constant_tsc"),
        ("tsc", "kvm-clock"),
        "AWS recommends tsc on all Intel and AMD instance types. Its earlier advice for Nitro was kvm-clock.",
        _AWS,
        insists=True,
    ),
    Platform(
        "google-cloud",
        ("gcp", "offers:kvm-clock"),
        ("kvm-clock", "tsc"),
        "Google ships images on both kvm-clock and tsc, and reports no difference in performance.",
        "Google's SAP HANA planning guide",
    ),
    Platform(
        "hyperv-invariant",
        (f"offers:{HYPERV_PAGE}", "offers:tsc", "tsc_reliable"),
        ("tsc", HYPERV_PAGE),
        "This Hyper-V host scales the TSC across live migration, so tsc and the reference page are both safe.",
        _KERNEL_HYPERV,
    ),
    Platform(
        "hyperv-trusted-tsc",
        (f"offers:{HYPERV_PAGE}", "tsc-first"),
        ("tsc", HYPERV_PAGE),
        "The kernel rates tsc above Hyper-V's reference page, as it does in the root partition, which never migrates.",
        "Linux, drivers/clocksource/hyperv_timer.c",
    ),
    Platform(
        "hyperv",
        (),
        (HYPERV_PAGE,),
        "Hyper-V keeps its reference page right across live migration. Linux sets the plain TSC aside here by design.",
        _KERNEL_HYPERV,
    ),
    Platform(
        "xen-trusted-tsc",
        ("offers:xen", "tsc-first"),
        ("tsc", "xen"),
        "The kernel rates tsc above xen, as it does in dom0 and where Xen promises an invariant, native TSC.",
        _KERNEL_XEN,
    ),
    Platform(
        "xen",
        (),
        ("xen",),
        "Outside EC2, a Xen guest on tsc can freeze or lose time when its host suspends or it is migrated.",
        f"{_KERNEL_XEN}; Xen, xen-tscmode(7)",
    ),
    Platform("kvm-invariant", ("offers:kvm-clock", *INVARIANT), ("tsc", "kvm-clock"), _KVM_INVARIANT, KERNEL_KVM),
    # The kernel lowers kvm-clock's rating only for an invariant TSC, so the order tells what missing flags would.
    Platform("kvm-trusted-tsc", ("offers:kvm-clock", "tsc-first"), ("tsc", "kvm-clock"), _KVM_INVARIANT, KERNEL_KVM),
    Platform(
        "kvm",
        (),
        ("kvm-clock",),
        "The hypervisor does not promise an invariant TSC. kvm-clock stays right after a live migration; tsc may not.",
        KERNEL_KVM,
    ),
    Platform(
        "vmware",
        ("vmware",),
        ("tsc",),
        "VMware gives its guests a TSC that is fit for timekeeping, and the kernel relies on that.",
        KERNEL_VMWARE,
    ),
    Platform(
        "invariant-tsc",
        INVARIANT,
        ("tsc",),
        "The CPU promises that its TSC runs at one rate in every power state.",
        KERNEL_TSC,
    ),
    Platform(
        "kernel-choice",
        ("tsc-first",),
        ("tsc",),
        "The kernel rates tsc highest, and no hypervisor offers a clock of its own.",
        KERNEL_CORE,
    ),
)


def platform_for(traits: AbstractSet[str]) -> Platform | None:
    """The first row that fits and has a source to give, with only the sources that are offered."""
    for platform in PLATFORMS:
        offered = tuple(name for name in platform.sources if f"offers:{name}" in traits)
        if offered and all(need in traits for need in platform.needs):
            return platform._replace(sources=offered)
    return None


def pick(platform: Platform, current: str | None) -> str:
    """The source to run: the current one if it is safe and the platform does not insist, or else the best."""
    if current and current in platform.sources and not platform.insists:
        return current
    return platform.sources[0]
