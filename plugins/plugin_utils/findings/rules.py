"""Every rule. A rule is a pure function from a host file to its findings."""

from __future__ import annotations

from dataclasses import asdict
from typing import Callable, Iterator

from ..host_file import HostFile
from . import measured
from .finding import Finding, rank

RULES: tuple[Callable[[HostFile], Iterator[Finding]], ...] = (
    measured.syscall_fallback,
    measured.scaling_ceiling,
    measured.weak_figures,
)


def findings_for(record: HostFile) -> list[dict[str, str]]:
    """Worst first."""
    found = [finding for rule in RULES for finding in rule(record)]
    return [asdict(finding) for finding in sorted(found, key=lambda finding: -rank(finding.severity))]
