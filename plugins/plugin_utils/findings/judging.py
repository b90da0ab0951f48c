"""Every rule. A rule is a pure function from a host file to its findings."""

from __future__ import annotations

from dataclasses import asdict
from typing import Callable, Iterator

from ..runs.host_file import HostFile
from .finding import Finding, rank
from .rules import arguments, audited, boot, counter, cross_checks, measured, source, tsc_watchdog, workload

RULES: tuple[Callable[[HostFile], Iterator[Finding]], ...] = (
    source.tsc_unstable,
    counter.counter_faulty,
    measured.syscall_fallback,
    source.probed_fallback,
    source.slow_source,
    workload.clock_heavy,
    source.tsc_not_invariant,
    tsc_watchdog.tsc_unwatched,
    measured.scaling_ceiling,
    counter.noisy_neighbours,
    counter.counter_inconclusive,
    measured.weak_figures,
    cross_checks.harness_disagreement,
    cross_checks.cache_ran_backwards,
    boot.next_boot_differs,
    boot.next_kernel_differs,
    boot.cmdline_mismatch,
    boot.other_setters,
    arguments.kernel_arguments,
    audited.unsynchronised,
    audited.wrong_rate,
    audited.changed_at_reboot,
    boot.baked_image,
    audited.incomplete,
)


def findings_for(record: HostFile) -> list[dict[str, str]]:
    """Worst first."""
    found = [finding for rule in RULES for finding in rule(record)]
    return [asdict(finding) for finding in sorted(found, key=lambda finding: -rank(finding.severity))]
