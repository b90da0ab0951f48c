"""Rules about the health of the CPU's counter, and about noisy neighbours."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.situation import situation_of
from ....module_utils.kernel.sources import COUNTER_SOURCES
from ....module_utils.records.host_file import HostFile
from ...runs.headline import headline
from ..finding import Finding, Severity, rule

_NEIGHBOUR_RATIO, _NEIGHBOUR_NS = 1.5, 50


@rule(
    {
        "counter-faulty": "The benchmark proved the CPU's counter faulty. It is critical where the kernel keeps"
        " time by that counter.",
    }
)
def counter_faulty(record: HostFile) -> Iterator[Finding]:
    host = situation_of(record)
    if not host.counter_fault:
        return
    repair = "Look for a firmware or hypervisor update, and do not time spans by the raw counter here."
    if host.current in COUNTER_SOURCES:
        message = f"The kernel keeps time by {host.current}, and that counter is faulty."
        yield Finding("counter-faulty", "critical", message, host.counter_fault, repair)
    else:
        message = f"The CPU's counter is faulty. The kernel keeps time by {host.current or 'another source'}."
        severity: Severity = "warning" if "tsc" in host.offered else "info"
        yield Finding("counter-faulty", severity, message, host.counter_fault, f"Do not switch to tsc. {repair}")


@rule(
    {
        "counter-inconclusive": "The counter could not be proved sound, on a host that could move to `tsc`. Measure "
        "again when it is quiet.",
    }
)
def counter_inconclusive(record: HostFile) -> Iterator[Finding]:
    """It matters only where a move to tsc is possible."""
    counter, host = record.get("counter", {}), situation_of(record)
    if counter.get("verdict") == "inconclusive" and "tsc" in host.offered and host.current != "tsc":
        yield Finding(
            "counter-inconclusive",
            "info",
            "The CPU's counter could not be proved sound.",
            str(counter.get("summary") or ""),
            "Before you switch to tsc, run again on a quiet host, with at least two workers.",
        )


@rule(
    {
        "noisy-neighbours": "A call costs over 1.5 times as much, and 50 ns more, while other processes read the "
        "clock. Run `compare`.",
    }
)
def noisy_neighbours(record: HostFile) -> Iterator[Finding]:
    call = headline(record) or {}
    seen = call.get("neighbours", {})
    quiet, noisy = seen.get("quiet_ns"), seen.get("noisy_ns")
    if call.get("weak") or quiet is None or noisy is None:
        return
    if noisy > quiet * _NEIGHBOUR_RATIO and noisy - quiet > _NEIGHBOUR_NS:
        yield Finding(
            "noisy-neighbours",
            "warning",
            "A process that reads the time often slows every other reader on this host.",
            f"{call['benchmark']} costs {noisy:.0f} ns while its neighbours ({seen.get('count')}) read the clock, "
            f"and {quiet:.0f} ns while they only spin.",
            "A clocksource that is one device for all CPUs does this. Run the compare playbook.",
        )
