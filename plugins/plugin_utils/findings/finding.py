"""What a rule reports, and how a function becomes a rule."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Iterator, Literal, Mapping

from ...module_utils.records.host_file import SEVERITIES, FindingRecord, HostFile

Severity = Literal["info", "warning", "critical"]
FailOn = Literal["never", Severity]


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    message: str
    evidence: str
    fix: str

    def record(self) -> FindingRecord:
        return FindingRecord(
            id=self.id, severity=self.severity, message=self.message, evidence=self.evidence, fix=self.fix
        )


@dataclass(frozen=True)
class Rule:
    find: Callable[[HostFile], Iterator[Finding]]
    # For the manual: when each of its findings appears, by id.
    meanings: Mapping[str, str]

    def __call__(self, record: HostFile) -> Iterator[Finding]:
        return self.find(record)


def rule(meanings: Mapping[str, str]) -> Callable[[Callable[[HostFile], Iterator[Finding]]], Rule]:
    """Every rule in a file of the folder `rules` is run. It is a pure function from a host file to its findings."""
    return lambda find: Rule(find, meanings)


def rank(severity: str) -> int:
    """A severity from a later release counts as a warning."""
    return SEVERITIES.index(severity if severity in SEVERITIES else "warning")
