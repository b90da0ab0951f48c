"""Keep, switch or investigate: one pure function of a host's situation."""

from __future__ import annotations

from typing import NamedTuple, cast

from ..kernel.sources import BOOT_STAND_IN, COUNTER_SOURCES, SLOW, TICKING
from ..records.host_file import AdviceRecord
from .platforms import KERNEL_ARM, KERNEL_CORE, KERNEL_KVM, KERNEL_TSC, KERNEL_VMWARE, Platform, pick, platform_for
from .situation import Situation

# The most that the kernel's own NTP discipline can correct. A sound oscillator stays far below it.
MAX_FREQUENCY_PPM = 500
# A difference in cost counts only if it passes both.
_MATTERS_NS, _MATTERS_RATIO = 20, 1.25

_TSC_LOSSES = {
    "argument": (
        "The command line turns the TSC off. Find out why before you remove that argument and reboot.",
        KERNEL_TSC,
    ),
    "warp": (
        "The CPUs' counters were out of step at boot, a fault of the firmware or the hypervisor. Update that. "
        "tsc=reliable would only hide the fault, and spans timed by the raw counter are unsafe here.",
        "Linux, arch/x86/kernel/tsc_sync.c",
    ),
    "watchdog": (
        "The kernel's watchdog gave up on the TSC. Only a reboot brings it back, and clocksource_force cannot. "
        "Look for a firmware update, or for a stall, suspend or migration at that moment.",
        KERNEL_CORE,
    ),
    "boot-check": ("The kernel judged this machine's TSC unfit at boot. Look for a firmware update.", KERNEL_TSC),
    "unknown": (
        "The kernel does not offer tsc, so it has most likely marked it unstable. Only a reboot brings it back. "
        "Look for the reason in this boot's kernel log, as root, or wherever that log is collected.",
        KERNEL_CORE,
    ),
}
_FAULT_RULES = ("tsc-lost", "wrong-rate", "counter-faulty", "vdso-off")
_INVENTORY = "The host's variables"
_VMWARE_STALL = (
    "On VMware that usually means that the guest was kept off the CPU: look at the load and the power settings of "
    "the hypervisor's host."
)


class Advice(NamedTuple):
    action: str
    # What the host should run now. It differs from the source in use only for `switch`.
    clocksource: str | None
    rule: str
    reasons: list[str]
    reference: str

    def section(self) -> AdviceRecord:
        """The advice as a host file stores it."""
        return cast(AdviceRecord, self._asdict())

    @property
    def sentence(self) -> str:
        openings = {"keep": f"Keep {self.clocksource}.", "switch": f"Switch to {self.clocksource}."}
        return " ".join([openings.get(self.action, "Investigate."), *self.reasons])


def advise(host: Situation) -> Advice:
    """Says what a host should run. What the inventory declares comes before what suits the platform."""
    advice = _unseen(host) if host.declared else None
    advice = advice or _by_inventory(host) or _on_its_merits(host)
    if host.in_container and host.current:
        advice.reasons.append("This is a container: the clocksource can be changed only on its host.")
    return advice


def safe_sources(host: Situation) -> tuple[str, ...]:
    """The offered sources that are safe on this platform, best first."""
    platform = platform_for(host.traits)
    return platform.sources if platform else ()


def risk_of(host: Situation, name: str) -> str | None:
    """Why a fast source that is offered is still advised against."""
    if name == "tsc" and host.counter_fault:
        return f"The counter is faulty. {host.counter_fault}"
    platform = platform_for(host.traits)
    if platform and name == "tsc" and name not in platform.sources:
        return platform.reason
    return None


def is_costly(host: Situation) -> bool:
    """Whether a reading enters the kernel: as observed, or else as is usual for the source."""
    return host.current in SLOW or host.path == "syscall" or (host.current == "xen" and host.path is None)


def is_worth_it(host: Situation, target: str | None) -> bool:
    """Whether an advised switch brings more than a few nanoseconds: it ends a high cost or a risk, or is declared."""
    if host.wanted and host.wanted == target:
        return True
    return is_costly(host) or host.current not in safe_sources(host) or _is_cheaper(host, target, host.current)


def _stay(host: Situation, action: str, rule: str, reference: str, *reasons: str) -> Advice:
    return Advice(action, host.current, rule, list(reasons), reference)


def _unseen(host: Situation) -> Advice | None:
    if host.current == BOOT_STAND_IN:
        return _stay(host, "investigate", "booting", KERNEL_TSC, "The kernel is still calibrating. Look again shortly.")
    if host.current and host.offered:
        return None
    reason = "The clocksources are not visible here, as in some sandboxes. Audit the host whose kernel this is."
    return _stay(host, "investigate", "unseen", KERNEL_CORE, reason)


def _demoted_in_use(host: Situation) -> Advice | None:
    if host.current != "tsc" or not host.tsc_lost:
        return None
    other = next((name for name in (*safe_sources(host), *host.offered) if name not in TICKING), None)
    way_out = f"Tune to {other} by name." if other else "It offers no other source that is fit to use."
    reason = f"The kernel has marked the TSC unstable and still runs on it, so the time may be wrong. {way_out}"
    cause = "Only a reboot clears the mark. Look for a firmware update, or for a stall, suspend or migration."
    return _stay(host, "investigate", "tsc-lost", KERNEL_CORE, reason, cause)


def rate_error(host: Situation) -> str | None:
    """How far off the clock's rate is, if that is too far. Most daemons stop at the limit, whatever the error."""
    size = round(abs(host.frequency_ppm or 0))
    if size < MAX_FREQUENCY_PPM:
        return None
    return f"{size} ppm or more" if size == MAX_FREQUENCY_PPM else f"{size:,} ppm"


def _wrong_rate(host: Situation) -> Advice | None:
    error = rate_error(host)
    if not error:
        return None
    reason = (
        f"The clock's rate is off by {error}. Under a hypervisor, every source can share such an error: time each "
        "against an outside clock before you blame this one."
    )
    return _stay(host, "investigate", "wrong-rate", "Linux, include/linux/timex.h", reason)


def _tsc_lost(host: Situation) -> Advice | None:
    if host.tsc_lost not in _TSC_LOSSES:
        return None
    # Many healthy guests never have tsc. One that lost it to a fault is another matter: its other clock is built on it.
    safe = safe_sources(host)
    if safe and (host.current not in safe or not host.lost_tsc_to_fault):
        return None
    reason, reference = _TSC_LOSSES[host.tsc_lost]
    if "vmware" in host.traits and host.tsc_lost == "watchdog":
        return _stay(host, "investigate", "tsc-lost", KERNEL_VMWARE, reason, _VMWARE_STALL)
    return _stay(host, "investigate", "tsc-lost", reference, reason)


def _counter_faulty(host: Situation) -> Advice | None:
    if not host.counter_fault:
        return None
    unharmed = host.current not in COUNTER_SOURCES and host.current in safe_sources(host) and not is_costly(host)
    reason = "The CPU's counter is faulty, so no source that reads it raw is safe. Look for a firmware update."
    action = "keep" if unharmed else "investigate"
    return _stay(host, action, "counter-faulty", KERNEL_TSC, reason, host.counter_fault)


def _vdso_off(host: Situation) -> Advice | None:
    if host.path == "vdso":
        return None
    if "vdso=0" in host.arguments:
        reason = "vdso=0 on the command line sends every reading through the kernel, whatever the source. Remove it."
    elif host.lacks_vdso:
        reason = (
            "Even a coarse clock, which reads no source, enters the kernel, so no source would help. The vDSO is "
            "missing or unused, and nothing that was read says why. Check the kernel's build, the C library and any "
            "sandbox."
        )
    else:
        return None
    return _stay(host, "investigate", "vdso-off", "Linux, Documentation/admin-guide/kernel-parameters.txt", reason)


def _on_its_merits(host: Situation) -> Advice:
    for exception in (_demoted_in_use, _unseen, _wrong_rate, _tsc_lost, _counter_faulty, _vdso_off):
        advice = exception(host)
        if advice:
            return advice
    return _by_platform(host)


def _by_inventory(host: Situation) -> Advice | None:
    if "problem" in host.declared:
        return _stay(host, "investigate", "declared", _INVENTORY, host.declared["problem"])
    if host.is_left_out:
        return _left_out(host)
    if host.is_pinned:
        return _pinned(host)
    return _to_declared(host, host.wanted) if host.wanted else None


def _left_out(host: Situation) -> Advice:
    advice = _on_its_merits(host)
    if advice.action != "switch":
        return advice
    action = "investigate" if is_worth_it(host, advice.clocksource) else "keep"
    reason = f"clocksource_state is absent, so tune will not move the host to {advice.clocksource}."
    return _stay(host, action, "declared", advice.reference, reason, *advice.reasons)


def _pinned(host: Situation) -> Advice:
    """Advises a host that runs its declared source. That settles which is best, but mends no fault."""
    advice = _on_its_merits(host._replace(chosen_by=None))
    if advice.action == "investigate" and advice.rule in _FAULT_RULES:
        return advice
    reasons = [f"The inventory declares {host.current}."]
    if advice.action == "switch":
        reasons.append(f"Otherwise the advice would be {advice.clocksource}.")
    if advice.action == "switch" or not host.is_slow_by_choice:
        reasons += advice.reasons
    is_surprise = is_costly(host) and not host.is_slow_by_choice and advice.action != "keep"
    action = "investigate" if is_surprise else "keep"
    return _stay(host, action, "declared", advice.reference, *reasons)


def _to_declared(host: Situation, name: str) -> Advice:
    declares = f"The inventory declares {name}"
    if name == "tsc" and host.tsc_lost in _TSC_LOSSES:
        reason, reference = _TSC_LOSSES[host.tsc_lost]
        return _stay(host, "investigate", "declared", reference, f"{declares}, which the host cannot run.", reason)
    if name not in host.offered:
        reason = f"{declares}, but the kernel offers only: {' '.join(host.offered)}. Correct clocksource_name."
    elif name in TICKING:
        reason = f"{declares}, which advances only at timer ticks. tune refuses that without clocksource_force."
    elif name in COUNTER_SOURCES and host.counter_fault:
        reason = f"{declares}, but the counter is faulty. {host.counter_fault}"
    else:
        risk = risk_of(host, name)
        caution = [f"It is advised against here. {risk}"] if risk else []
        return Advice("switch", name, "declared", [f"{declares}.", *caution], _INVENTORY)
    return _stay(host, "investigate", "declared", _INVENTORY, reason)


def _by_platform(host: Situation) -> Advice:
    platform = platform_for(host.traits)
    if platform is None or not (host.current in SLOW or host.current in (*platform.sources, "tsc")):
        reason = f"No rule covers {host.current} on this platform, and nothing shows another source to be safer."
        action = "investigate" if is_costly(host) else "keep"
        return _stay(host, action, "no-rule", KERNEL_CORE, reason)
    best = pick(platform, host.current)
    return _on_best(host, platform) if best == host.current else _off_best(host, platform, best)


def _on_best(host: Situation, platform: Platform) -> Advice:
    advice = _stay(host, "keep", platform.rule, platform.reference, platform.reason)
    if host.chosen_by and host.current != platform.sources[0]:
        advice.reasons.append(f"Someone chose {host.current} on purpose, in {host.chosen_by}.")
    cheapest = min(host.costs, key=host.costs.__getitem__, default=None)
    if cheapest and _is_cheaper(host, cheapest, host.current):
        outcome = "choose it by name if that matters" if cheapest in platform.sources else "speed alone is no reason"
        advice.reasons.append(f"{_measured(host, cheapest)}; {outcome}.")
    if not is_costly(host):
        return advice
    if host.current == "arch_sys_counter":
        reason = (
            "Each reading enters the kernel, as when it works around a CPU erratum. There is nothing to switch to, "
            "and reading the counter directly is unsafe."
        )
        return advice._replace(rule="arm-erratum", reasons=[reason], reference=KERNEL_ARM)
    if host.current == "xen":
        advice.reasons.append("If this guest is never migrated, saved or suspended, tsc can be many times cheaper.")
    elif host.current == "kvm-clock":
        advice.reasons.append(
            "Each reading enters the kernel, as when the hypervisor does not declare its own TSC stable. "
            "Check the clocksource of the hypervisor's host."
        )
        advice = advice._replace(reference=KERNEL_KVM)
    else:
        advice.reasons.append(
            "Yet each reading enters the kernel. Check that the C library and any sandbox use the vDSO."
        )
    return advice._replace(action="investigate")


def _off_best(host: Situation, platform: Platform, best: str) -> Advice:
    harmless = host.current in platform.sources and not is_costly(host)
    if host.chosen_by:
        chosen = f"Someone chose {host.current} on purpose, in {host.chosen_by}."
        if harmless:
            reason = "It is safe here, and guests that are restored from snapshots can depend on it."
            return _stay(host, "keep", "deliberate", platform.reference, chosen, reason)
        reason = f"If their reason holds, declare it in clocksource_name. If not, tune to {best} by name."
        return _stay(host, "investigate", "deliberate", platform.reference, chosen, reason, platform.reason)
    if host.current == "tsc" and not host.flags:
        reason = "Whether tsc is safe here depends on CPU flags that this record lacks. Run the audit playbook."
        return _stay(host, "investigate", "flags-unknown", platform.reference, reason)
    if host.current in platform.sources and _is_cheaper(host, host.current, best):
        reason = f"{_measured(host, best)}, so the usual advice does not pay here."
        return _stay(host, "keep", "measured", platform.reference, platform.reason, reason)
    return Advice("switch", best, platform.rule, [platform.reason, *_gain(host, best)], platform.reference)


def _gain(host: Situation, best: str) -> list[str]:
    if host.current == "tsc":
        return []
    if best in host.costs and host.current in host.costs:
        small = "" if _is_cheaper(host, best, host.current) else ": the gain is small"
        return [f"{_measured(host, best)}{small}."]
    if host.current in TICKING:
        return [f"{host.current} advances only at timer ticks."]
    if host.current in SLOW or host.path == "syscall":
        return [f"On {host.current}, each reading of the time is a system call."]
    if host.path == "vdso":
        return [f"The gain is small: {host.current} is already read without a system call."]
    return [f"The gain is small if {host.current} is already read without a system call."]


def _is_cheaper(host: Situation, one: str | None, other: str | None) -> bool:
    if one not in host.costs or other not in host.costs:
        return False
    low, high = host.costs[one], host.costs[other]
    return high - low > _MATTERS_NS and high > low * _MATTERS_RATIO


def _measured(host: Situation, name: str) -> str:
    return (
        f"A call took {host.costs[name]:.0f} ns on {name} and {host.costs[str(host.current)]:.0f} ns on {host.current}"
    )
