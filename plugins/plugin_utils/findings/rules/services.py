"""Rules about the programs that a host runs."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.situation import situation_of
from ....module_utils.kernel.counter_readers import READERS
from ....module_utils.records.census import CLOCK, SOURCE, Service, Waste
from ....module_utils.records.host_file import HostFile
from ...census.gains import WASTEFUL_CORES
from ...census.services import OTHERS
from ..finding import Finding, Severity, rule
from .source import next_step


@rule("service-pays-for-source")
def pays_for_source(record: HostFile) -> Iterator[Finding]:
    """A census saw a service spend 1% of a core or more on time system calls, because of the host's source."""
    for service, part in _wastes(record):
        if part["cause"] == SOURCE:
            message = f"{service['service']} spends {part['cores']:.2f} cores on the host's slow clock."
            evidence, fix = _evidence(service, part), next_step(situation_of(record))
            yield Finding("service-pays-for-source", "warning", message, evidence, fix, service["service"])


@rule("service-misses-vdso")
def misses_vdso(record: HostFile) -> Iterator[Finding]:
    """The same, because of the service's own program, a library, or a clock that has no fast path. No source mends
    that."""
    for service, part in _wastes(record):
        if part["cause"] != SOURCE:
            why = "for a clock that has no fast path" if part["cause"] == CLOCK else f"that its {part['cause']} makes"
            message = f"{service['service']} spends {part['cores']:.2f} cores on time system calls {why}."
            evidence = _evidence(service, part)
            yield Finding("service-misses-vdso", "warning", message, evidence, part["remedy"], service["service"])


def _wastes(record: HostFile) -> Iterator[tuple[Service, Waste]]:
    """The largest part of each wasteful service, and any other that is wasteful by itself."""
    for service in record.get("census", []):
        if service["service"] == OTHERS:
            continue
        for part in service["parts"]:
            is_largest = part["cause"] == service["cause"]
            if (service if is_largest else part)["cores"] >= WASTEFUL_CORES:
                yield service, part


def _evidence(service: Service, part: Waste) -> str:
    programs = ", ".join(service["programs"]) or "Processes that have ended"
    return f"{programs} made {part['calls_per_second']:,.0f} such calls a second, for {', '.join(part['clocks'])}."


@rule("census-incomplete")
def census_incomplete(record: HostFile) -> Iterator[Finding]:
    """The host runs 32-bit programs, whose system calls a census cannot count."""
    if unseen := record.get("census_summary", {}).get("unseen"):
        fix = "They often miss the vDSO. Run the profile playbook on them."
        message, evidence = "The census cannot see 32-bit programs.", f"These run here: {', '.join(unseen)}."
        yield Finding("census-incomplete", "info", message, evidence, fix)


@rule("reads-counter")
def reads_counter(record: HostFile) -> Iterator[Finding]:
    """Valkey, Redis or PostgreSQL runs on a host whose counter is faulty or lost. They can read that counter
    themselves, so a safe source does not protect them. It is information where no fault was shown."""
    running = record.get("audit", {}).get("counter_readers") or record.get("counter", {}).get("readers")
    if not running:
        return
    host = situation_of(record)
    is_faulty = bool(host.counter_fault) or host.lost_tsc_to_fault
    if not is_faulty and host.tsc_lost not in ("argument", "boot-check"):
        return
    severity: Severity = "warning" if is_faulty else "info"
    for reader in READERS:
        if reader.process in running:
            message = f"{reader.process} can read the CPU's counter itself, which is not to be trusted here."
            evidence = f"It does so {reader.when} ({reader.source})."
            yield Finding("reads-counter", severity, message, evidence, reader.remedy)
