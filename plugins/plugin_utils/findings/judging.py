"""Runs every rule, and the advice, on a host's record."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module
from pathlib import Path

from ...module_utils.advice.advise import advise
from ...module_utils.advice.situation import situation_of
from ...module_utils.records.host_file import FindingRecord, HostFile
from .finding import Finding, Rule, rank

RULE_FAILED = {
    "rule-failed": "One of fleetclock's own rules crashed on this host. Its figures and other findings stand."
}
# A host's verdict names its first finding, so causes come before symptoms. Any other comes after these.
_LEADING = (
    "tsc-unstable",
    "counter-faulty",
    "syscall-fallback",
    "slow-clocksource",
    "clock-heavy",
    "tsc-not-invariant",
    "scaling-ceiling",
    "noisy-neighbours",
    "cached-clock-backwards",
    "next-boot-differs",
    "next-kernel-differs",
    "cmdline-mismatch",
    "other-setter",
)


@lru_cache(maxsize=None)
def all_rules() -> tuple[Rule, ...]:
    names = sorted(path.stem for path in Path(__file__).with_name("rules").glob("[a-z]*.py"))
    modules = (import_module(f"{__name__.rpartition('.')[0]}.rules.{name}") for name in names)
    return tuple(found for module in modules for found in vars(module).values() if isinstance(found, Rule))


def judge_host(record: HostFile) -> None:
    """Adds the advice and the findings. It never raises: a fault in a rule must not cost a host its measurements."""
    record["findings"] = findings_for(record)
    try:
        if "clocksource" in record["host"]:
            record["advice"] = advise(situation_of(record)).section()
    except Exception as error:
        record["findings"].append(_failure("advice", error).record())


def findings_for(record: HostFile) -> list[FindingRecord]:
    """Worst first."""
    found: list[Finding] = []
    for rule in all_rules():
        try:
            found.extend(rule(record))
        except Exception as error:
            found.append(_failure(" and ".join(rule.meanings), error))
    return [finding.record() for finding in sorted(found, key=_precedence)]


def _precedence(finding: Finding) -> tuple[int, int]:
    return -rank(finding.severity), _LEADING.index(finding.id) if finding.id in _LEADING else len(_LEADING)


def _failure(what: str, error: Exception) -> Finding:
    return Finding(
        "rule-failed",
        "warning",
        f"The check for {what} crashed, so it says nothing about this host.",
        f"{type(error).__name__}: {error}"[:300],
        "This is a fault in fleetclock. Report it, with this host's file from the run folder.",
    )
