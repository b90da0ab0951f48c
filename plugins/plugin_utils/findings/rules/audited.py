"""Rules about time synchronisation, and about the audit itself."""

from __future__ import annotations

from typing import Iterator, cast

from ....module_utils.advice.advise import rate_error
from ....module_utils.advice.situation import situation_of
from ....module_utils.records.host_file import HostFile
from ...runs.host_file import current_clocksource
from ..finding import Finding, Severity, rule
from .source import next_step

MAX_OFFSET_SECONDS = 0.1
_NO_DAEMON = "No time daemon is visible, and the kernel's clock is flagged as unsynchronised."


def chrony_figures(record: HostFile) -> str:
    sync = record.get("audit", {}).get("time", {})
    if sync.get("offset_seconds") is None:
        return ""
    offset, frequency = sync["offset_seconds"], sync["frequency_ppm"]
    return f"chrony puts the offset at {offset:+.6f} s and the frequency at {frequency:+.1f} ppm."


@rule("time-unsynchronised")
def unsynchronised(record: HostFile) -> Iterator[Finding]:
    """No daemon keeps the clock in step, or chrony puts it more than 0.1 s off. It is information in a guest with no
    daemon, whose hypervisor may set the time."""
    sync = record.get("audit", {}).get("time", {})
    if not sync:
        return
    daemon, figures = sync["daemon"], chrony_figures(record)
    check = f"Check that {daemon} can reach its time servers."
    if sync["synchronised"] and abs(sync.get("offset_seconds") or 0) > MAX_OFFSET_SECONDS:
        yield Finding("time-unsynchronised", "warning", "The clock is far from NTP's time.", figures, check)
    elif sync["synchronised"] is False and daemon and sync.get("has_sources", True):
        evidence = figures or "The kernel's clock is flagged as unsynchronised."
        yield Finding("time-unsynchronised", "warning", f"{daemon} runs, but is not synchronised.", evidence, check)
    elif sync["synchronised"] is False:
        message = "Nothing on this host is seen to keep the clock in step."
        evidence = f"{daemon} has no time source configured. {figures}" if daemon else _NO_DAEMON
        fix = "Point chrony or another NTP client at a time server"
        if record["host"].get("platform") == "bare-metal":
            yield Finding("time-unsynchronised", "warning", message, evidence, f"{fix}.")
        else:
            # A hypervisor or a container's host can set the clock without leaving a sign of it here.
            fix += ", unless the machine beneath sets the time."
            yield Finding("time-unsynchronised", "info", message, evidence, fix)


@rule("clock-rate")
def wrong_rate(record: HostFile) -> Iterator[Finding]:
    """The time daemon corrects the clock's rate by 500 ppm or more, which is all that most daemons can."""
    host = situation_of(record)
    error = rate_error(host)
    if error:
        pace = "fast" if (host.frequency_ppm or 0) > 0 else "slowly"
        message = f"{host.current} runs too {pace}."
        evidence = chrony_figures(record) or f"By the correction that the kernel applies, it is off by {error}."
        yield Finding("clock-rate", "warning", message, evidence, next_step(host))


@rule("audit-incomplete")
def incomplete(record: HostFile) -> Iterator[Finding]:
    """The audit could not read the kernel's log, the boot files or a file that could set the source, or could not
    run its probe. Running it as root often helps."""
    audit = record.get("audit", {})
    if not audit:
        return
    boot, files = audit.get("next_boot", {}), audit.get("unreadable", [])
    problem = boot.get("problem") or boot.get("future_problem")
    gaps = {
        "the path of a clock read, which takes a probe": audit.get("path", "") is None,
        "the kernel's log, which says why a TSC was given up": audit.get("kernel_log") is None,
        "the next boot's command line": bool(boot.get("problem")),
        "the command line of later kernels": bool(problem) and not boot.get("problem"),
        f"{', '.join(files[:5])}, which could set the clocksource": bool(files),
    }
    unseen = [what for what, missing in gaps.items() if missing]
    if unseen:
        # The editor's messages go on to say how to persist a change, which is not the question here.
        cause = str(problem).partition(". ")[0].rstrip(".") + "." if problem else ""
        fix = "" if audit.get("root") else "Run the audit as root (--become), which can read them where they exist."
        yield Finding("audit-incomplete", "info", f"The audit could not read: {'; '.join(unseen)}.", cause, fix)


@rule("changed-at-reboot")
def changed_at_reboot(record: HostFile) -> Iterator[Finding]:
    """The host came back from `qualify`'s reboot on another source."""
    after = record.get("reboot", {})
    if after and after.get("clocksource") != current_clocksource(record):
        yield Finding(
            "changed-at-reboot",
            "warning",
            f"The host ran on {current_clocksource(record)}, and came back from a reboot on {after['clocksource']}.",
            f"After the reboot, the kernel offers: {' '.join(after['available'])}.",
            "Find what chose each of the two, and bake the one that you want.",
        )
    for found in after.get("findings") or []:
        severity, message = cast(Severity, found["severity"]), f"After the reboot: {found['message']}"
        yield Finding(found["id"], severity, message, found.get("evidence", ""), found.get("fix", ""))
