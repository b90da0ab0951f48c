"""What a rule reports, and how a function becomes a rule."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Callable, Iterator, Literal, cast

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
    service: str | None = None

    def record(self) -> FindingRecord:
        return cast(FindingRecord, {name: value for name, value in asdict(self).items() if value is not None})


@dataclass(frozen=True)
class Rule:
    find: Callable[[HostFile], Iterator[Finding]]
    ids: tuple[str, ...]

    @property
    def meaning(self) -> str:
        """When its findings appear, for the manual."""
        return " ".join((self.find.__doc__ or "").split())

    def __call__(self, record: HostFile) -> Iterator[Finding]:
        return self.find(record)


def rule(*ids: str) -> Callable[[Callable[[HostFile], Iterator[Finding]]], Rule]:
    """Makes a rule of a pure function from a host file to findings with these ids. Its docstring goes into the manual.

    Every rule in the files that `judging.all_rules` lists is run.
    """
    return lambda find: Rule(find, ids)


def rank(severity: str) -> int:
    """How bad a severity is, from 0 for info. One from a later release counts as a warning."""
    known = severity if severity in SEVERITIES else "warning"
    return SEVERITIES.index(known)
