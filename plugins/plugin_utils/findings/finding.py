"""What a rule reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

SEVERITIES = ("info", "warning", "critical")
Severity = Literal["info", "warning", "critical"]


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    message: str
    evidence: str
    fix: str


def rank(severity: str) -> int:
    """A severity from a later release counts as a warning."""
    return SEVERITIES.index(severity if severity in SEVERITIES else "warning")
