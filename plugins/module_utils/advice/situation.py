"""What the advice needs to know, read from a host file. Any part of the file may be missing."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from ..kernel import cmdline
from ..kernel.sources import BOOT_STAND_IN, SLOW
from ..kernel.sysfs import is_demoted
from ..records.audit import Audit
from ..records.host import Declared, HostFacts, offered_by
from ..records.host_file import Sections
from ..records.measurement import HEADLINE_CALLS, Measurement, is_ours, is_single
from .platforms import INVARIANT

DISABLE_TSC = ("tsc=unstable", "notsc")
# Words in the kernel's log, and the cause that they show. The first that is found counts.
CAUSES = (
    ("boot parameter", "argument"),
    ("running on Hyper-V", "hyperv"),
    ("TSC warp", "warp"),
    ("check_tsc_sync", "warp"),
    ("watchdog", "watchdog"),
    ("Marking clocksource", "watchdog"),
    ("Clocksource tsc unstable", "watchdog"),
    ("Marking TSC unstable", "boot-check"),
)
# The causes that show a fault in a TSC that was meant to work.
FAULTS = ("warp", "watchdog")
# With one of these flags, the kernel offers tsc until it finds fault with it. Without, it may never have offered it.
PROMISE_TSC = ("constant_tsc", "tsc_reliable")

# With these, the kernel leaves the TSC without a watchdog.
_EXEMPT_FLAGS = (*INVARIANT, "tsc_adjust")
# Linux has counted two memory nodes, then four, then four sockets. Vendors backport each, so any may apply.
_EXEMPT_UP_TO = 4
# In Linux 6, tsc=watchdog makes the TSC the watchdog of other clocks, and does not put it under one.
_CAN_BE_FORCED_FROM = (7, 2)


class Situation(NamedTuple):
    current: str | None
    # Best rating first, without a TSC that the kernel has given up.
    offered: list[str]
    traits: frozenset[str]
    flags: list[str]
    arguments: list[str]
    in_container: bool
    # Why an x86 host has no sound tsc: argument, hyperv, warp, watchdog, boot-check or unknown. It may still run on it.
    tsc_lost: str | None
    # Why the kernel would not notice a faulty TSC.
    tsc_unwatched: str | None
    # What shows that someone wanted the source in use.
    chosen_by: str | None
    # By source: the observed path, and the cost in ns where the figure is sound.
    paths: dict[str, str]
    costs: dict[str, float]
    # Whether even a coarse clock, which reads no source, was seen to enter the kernel.
    lacks_vdso: bool
    frequency_ppm: float | None
    # What a benchmark proved wrong with the CPU's counter.
    counter_fault: str | None
    declared: Declared

    @property
    def wanted(self) -> str | None:
        """The source that the inventory has tune give the host, where it names one."""
        return None if self.is_left_out else self.declared.get("clocksource")

    @property
    def is_left_out(self) -> bool:
        """Whether the inventory has tune set no source on the host."""
        return self.declared.get("state") == "absent"

    @property
    def is_pinned(self) -> bool:
        return self.wanted is not None and self.wanted == self.current

    @property
    def is_slow_by_choice(self) -> bool:
        """Whether the cost of a system call comes with the source that the inventory declares."""
        return self.is_pinned and self.current in (*SLOW, "xen")

    @property
    def path(self) -> str | None:
        return self.paths.get(self.current or "")

    @property
    def lost_tsc_to_fault(self) -> bool:
        """Whether a TSC that was meant to work is gone: by the log, or where that is silent, by the CPU's flags."""
        if self.tsc_lost == "unknown":
            return any(flag in self.flags for flag in PROMISE_TSC)
        return self.tsc_lost in FAULTS

    @property
    def is_invariant(self) -> bool:
        return "tsc_reliable" in self.flags or all(flag in self.flags for flag in INVARIANT)


def situation_of(record: Sections) -> Situation:
    host, audit, counter = record.get("host", {}), record.get("audit", {}), record.get("counter", {})
    current = host.get("clocksource", {}).get("current") or None
    listed, flags = offered_by(host), host.get("cpu_flags", [])
    line = host.get("cmdline") or ""
    arguments = cmdline.arguments(line)
    log = audit.get("kernel_log") or []
    if current == "tsc":
        tsc_lost = _lost_in_use(host["clocksource"].get("available"), log)
    else:
        tsc_lost = _tsc_lost(current, listed, flags, arguments, log)
    offered = [name for name in listed if not (name == "tsc" and tsc_lost)]
    rows = _plain_calls(record)
    paths: dict[str, str | None] = {
        current or "": audit.get("path"),
        **{name: row["path"] for name, row in rows.items() if row.get("path")},
    }
    counter_fault = None
    if counter.get("verdict") == "faulty":
        counter_fault = counter.get("summary") or "It is faulty."
    return Situation(
        current=current,
        offered=offered,
        traits=_traits(host, offered, flags),
        flags=flags,
        arguments=arguments,
        in_container=host.get("platform") == "container",
        tsc_lost=tsc_lost,
        tsc_unwatched=_why_no_watchdog(host, flags, arguments),
        chosen_by=_chosen_by(current, line, audit),
        paths={name: path for name, path in paths.items() if name and path},
        costs={name: row["ns_per_call"]["median"] for name, row in rows.items() if not row.get("weak")},
        lacks_vdso=_coarse_path(record) == "syscall",
        frequency_ppm=audit.get("time", {}).get("frequency_ppm", counter.get("kernel_ntp_ppm")),
        counter_fault=counter_fault,
        declared=host.get("declared", {}),
    )


def _traits(host: HostFacts, offered: list[str], flags: list[str]) -> frozenset[str]:
    machine = host.get("machine") or host.get("platform")
    holds = {
        "aws": host.get("cloud") == "aws" or machine == "nitro",
        "gcp": host.get("cloud") == "gcp",
        "vmware": machine == "vmware",
        "tsc-first": offered[:1] == ["tsc"],
    }
    return frozenset([*flags, *(f"offers:{name}" for name in offered), *(name for name in holds if holds[name])])


def logged_cause(log: list[str]) -> str | None:
    return next((cause for text, cause in CAUSES if any(text in line for line in log)), None)


def _lost_in_use(available: list[str] | None, log: list[str]) -> str | None:
    """Why the kernel gave up on a TSC that it still runs on. An empty list is evidence; a missing one is not."""
    if available is not None and is_demoted("tsc", "tsc", available):
        return logged_cause(log) or "unknown"
    return logged_cause(log)


def _tsc_lost(
    current: str | None, listed: list[str], flags: list[str], arguments: list[str], log: list[str]
) -> str | None:
    if not listed or BOOT_STAND_IN in (current, *listed):
        return None
    if any(argument in DISABLE_TSC for argument in arguments):
        return "argument" if "arch_sys_counter" not in listed else None
    logged = logged_cause(log)
    if logged:
        return logged
    if "tsc" in listed:
        return "unknown" if is_demoted("tsc", current, listed) else None
    if any(name.startswith("hyperv_") for name in listed):
        return "hyperv"
    return "unknown" if "tsc" in flags or {"hpet", "acpi_pm"}.intersection(listed) else None


def _chosen_by(current: str | None, line: str, audit: Audit) -> str | None:
    if not current:
        return None
    next_boot = audit.get("next_boot", {})
    for setter in audit.get("setters") or []:
        if setter.get("clocksource") == current:
            return setter["path"]
    if next_boot.get("unit_clocksource") == current:
        return "fleetclock's unit"
    if current in (cmdline.clocksource(line), next_boot.get("clocksource")):
        return "the kernel's command line"
    return None


def _plain_calls(record: Sections) -> dict[str, Measurement]:
    """One thread's cost on each source, all for the same call."""
    rows = [row for row in record.get("measurements", []) if is_single(row) and is_ours(row) and "clocksource" in row]
    call = next((name for _language, name in HEADLINE_CALLS if any(row["benchmark"] == name for row in rows)), None)
    return {row["clocksource"]: row for row in rows if row["benchmark"] == call}


def _coarse_path(record: Sections) -> str | None:
    for row in record.get("measurements", []):
        if row["benchmark"] == "clock_gettime_realtime_coarse" and row.get("path"):
            return row["path"]
    return record.get("audit", {}).get("coarse_path")


def _why_no_watchdog(host: HostFacts, flags: Sequence[str], arguments: Sequence[str]) -> str | None:
    """Why the kernel does not check the TSC, or None if it does. It does not say, so this follows its tsc.c."""
    last_word = [word for word in arguments if word in ("tsc=watchdog", "tsc=nowatchdog")][-1:]
    if last_word == ["tsc=watchdog"] and _version(host.get("kernel")) >= _CAN_BE_FORCED_FROM:
        return None
    for word in ("tsc=nowatchdog", "tsc=reliable"):
        if word in arguments:
            return f"{word} is on the command line"
    if "tsc_reliable" in flags:
        return "The CPU flag tsc_reliable turns the TSC's watchdog off"
    sizes = [size for size in (host.get("sockets"), host.get("memory_nodes")) if isinstance(size, int)]
    if all(flag in flags for flag in _EXEMPT_FLAGS) and min(sizes, default=1) <= _EXEMPT_UP_TO:
        return "Current kernels turn the TSC's watchdog off for a CPU with constant_tsc, nonstop_tsc and tsc_adjust"
    return None


def _version(release: object) -> tuple[int, int]:
    match = re.match(r"(\d{1,4})\.(\d{1,4})", str(release))
    return (int(match[1]), int(match[2])) if match else (0, 0)
