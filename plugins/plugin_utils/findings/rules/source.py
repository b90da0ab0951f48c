"""Rules about the source in use. They need only the host's facts, so every kind of run has them."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.advise import advise, is_costly, risk_of, safe_sources
from ....module_utils.advice.platforms import INVARIANT
from ....module_utils.advice.situation import DISABLE_TSC, FAULTS, Situation, logged_cause, situation_of
from ....module_utils.kernel.sources import BOOT_STAND_IN, SLOW
from ....module_utils.records.host_file import HostFile
from ..finding import Finding, Severity, rule


def next_step(host: Situation) -> str:
    """The advice as a finding's fix, so that the two cannot disagree."""
    advice = advise(host)
    if advice.action == "switch" and not host.in_container:
        return f"{advice.sentence} Run the tune playbook."
    return advice.sentence


@rule("syscall-fallback")
def probed_fallback(record: HostFile) -> Iterator[Finding]:
    """An audit sees this too, without the cost."""
    host = situation_of(record)
    # Where there are measurements, their own rule reports this with the cost.
    if host.path == "syscall" and not record["measurements"]:
        message = f"Reading the time enters the kernel on {host.current}."
        evidence = "With its system call refused by a seccomp filter, clock_gettime failed."
        yield Finding("syscall-fallback", "warning", message, evidence, next_step(host))


@rule("slow-clocksource")
def slow_source(record: HostFile) -> Iterator[Finding]:
    """The host runs on a slow source, although a safe and faster one is offered. Run `tune`."""
    host = situation_of(record)
    safe = safe_sources(host)
    outdone = host.current in SLOW or (host.current == "xen" and "aws" in host.traits and is_costly(host))
    if outdone and safe and safe[0] != host.current:
        message = f"The host runs on {host.current}, although {safe[0]} is offered and safe."
        evidence = f"The kernel offers: {' '.join(host.offered)}."
        yield Finding("slow-clocksource", "warning", message, evidence, next_step(host))


@rule("not-as-declared")
def not_as_declared(record: HostFile) -> Iterator[Finding]:
    """The host runs on another source than its `clocksource_name`. Run `tune`, if the host can run the declared one."""
    host = situation_of(record)
    if host.wanted and host.current not in (None, BOOT_STAND_IN, host.wanted):
        message = f"The host runs on {host.current}, and the inventory declares {host.wanted}."
        evidence = f"The kernel offers: {' '.join(host.offered)}."
        yield Finding("not-as-declared", "warning", message, evidence, next_step(host))


@rule("tsc-unstable")
def tsc_unstable(record: HostFile) -> Iterator[Finding]:
    """The kernel has given up on the TSC. It is critical where the host still runs on it, or fell from a sound one to a
    slow source. Only a reboot brings it back. It is information where the host may never have had it."""
    host = situation_of(record)
    slow, fault = host.current in SLOW, host.lost_tsc_to_fault
    if host.tsc_lost and host.current == "tsc":
        message = "The kernel has marked the TSC unstable, and still runs on it."
        yield Finding("tsc-unstable", "critical", message, _sign_of_loss(record, host), next_step(host))
        return
    is_unexplained = host.tsc_lost == "unknown" and "tsc" in host.flags
    if host.tsc_lost in (None, "hyperv") or not (slow or fault or is_unexplained or host.tsc_lost == "argument"):
        return
    severity: Severity = "warning" if slow or fault else "info"
    if slow and (host.tsc_lost in FAULTS or (host.tsc_lost != "argument" and host.is_invariant)):
        severity = "critical"
    verb = "does not offer tsc" if host.tsc_lost == "unknown" else "has marked the TSC unstable"
    message = f"The kernel {verb}, and runs on {host.current}."
    yield Finding("tsc-unstable", severity, message, _sign_of_loss(record, host), next_step(host))


@rule("tsc-lost-before")
def tsc_lost_before(record: HostFile) -> Iterator[Finding]:
    """The watch saw the kernel find fault with the TSC in an earlier boot. A reboot has brought it back, and the fault
    may return."""
    events = record.get("audit", {}).get("watch", [])
    earlier = [event for event in events if event["event"] == "tsc_lost" and not event["this_boot"]]
    faults = [event for event in earlier if logged_cause([event.get("reason", "")]) in FAULTS]
    if faults and not situation_of(record).tsc_lost:
        message = "The kernel gave up on the TSC in an earlier boot."
        evidence = f'The watch saw {len(faults)} such boots, last at {faults[-1]["time"]}: "{faults[-1]["reason"]}".'
        fix = "If it happens again, update the firmware or move the guest to another machine."
        yield Finding("tsc-lost-before", "info", message, evidence, fix)


def _when(record: HostFile) -> str:
    moment = record.get("audit", {}).get("tsc_lost_at")
    if not moment:
        return ""
    about = "about " if moment["by"] == "ring" else ""
    return f" at {about}{moment['time']}"


def _sign_of_loss(record: HostFile, host: Situation) -> str:
    log = record.get("audit", {}).get("kernel_log")
    if log:
        return f"The kernel logged{_when(record)}: " + "; ".join(f'"{line}"' for line in log) + "."
    if host.tsc_lost == "argument":
        return f"The command line has {' '.join(word for word in host.arguments if word in DISABLE_TSC)}."
    offers = f"offers only: {' '.join(host.offered)}" if host.offered else "offers no source at all"
    sign = f"The kernel {offers}. Its reason was not seen in its log."
    if host.current == "tsc":
        return sign
    if host.lost_tsc_to_fault:
        return f"{sign} It offers tsc on a CPU with these flags until it finds fault with it."
    return f"{sign} On this CPU it may never have offered tsc."


@rule("tsc-not-invariant")
def tsc_not_invariant(record: HostFile) -> Iterator[Finding]:
    """The CPU does not promise that its TSC keeps one rate. It is a warning where the host runs on it against the
    advice."""
    host = situation_of(record)
    if "tsc" not in host.flags or host.is_invariant or "tsc" not in host.offered:
        return
    message = "The CPU does not promise that its TSC keeps one rate"
    evidence = f"/proc/cpuinfo lacks {' and '.join(flag for flag in INVARIANT if flag not in host.flags)}."
    if host.current == "tsc" and risk_of(host, "tsc"):
        message += ", and the host runs on it."
        yield Finding("tsc-not-invariant", "warning", message, evidence, next_step(host))
    else:
        fix = "This alone calls for no change. Do not time spans by the raw counter here."
        yield Finding("tsc-not-invariant", "info", f"{message}.", evidence, fix)


@rule("tsc-unwatched")
def tsc_unwatched(record: HostFile) -> Iterator[Finding]:
    """The kernel does not check the TSC against another clock, so a quiet log proves nothing."""
    host = situation_of(record)
    if host.current == "tsc" and host.tsc_unwatched and not host.tsc_lost:
        message = "The kernel does not check the TSC against another clock, so a quiet log proves nothing about it."
        evidence = f"{host.tsc_unwatched}."
        fix = "This alone calls for no change. Let the benchmark playbook check the counter, and watch NTP's frequency."
        yield Finding("tsc-unwatched", "info", message, evidence, fix)
