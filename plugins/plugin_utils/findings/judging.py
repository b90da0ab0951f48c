"""Runs every rule, and the advice, on a host's record."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Iterable

from ...module_utils.advice.advise import Advice, advise, is_worth_it
from ...module_utils.advice.situation import Situation, situation_of
from ...module_utils.records.host_file import FindingRecord, HostFile
from .finding import Finding, Rule, rank
from .rules import arguments, audited, boot, measured, services, source
from .rules.source import next_step

UNHEEDED = "source-needs-action"
# The findings that say that something is wrong with the source in use.
ABOUT_THE_SOURCE = (
    "tsc-unstable",
    "counter-faulty",
    "clock-rate",
    "slow-clocksource",
    "syscall-fallback",
    "tsc-not-invariant",
    "not-as-declared",
    UNHEEDED,
)
# Those that say that a later boot will not have it.
LOST_AT_BOOT = ("next-boot-differs", "next-kernel-differs", "cmdline-mismatch")
# The findings that no rule raises.
_OTHERS = {
    UNHEEDED: "The advice is to investigate, or to switch for safety or a real gain, and no other warning says so.",
    "rule-failed": "One of fleetclock's own rules crashed on this host. Its figures and other findings stand.",
    "outlier": "The host costs over 1.25 times the median of three or more hosts of its type, image and source, and "
    "5 ns more. Only the report and the to-do lists have it, since it takes a whole run to see.",
}
_COSTS_OF_A_SLOW_SOURCE = (
    "syscall-fallback",
    "slow-clocksource",
    "scaling-ceiling",
    "clock-heavy",
    "service-pays-for-source",
)
# A host's verdict names its first finding, so causes come before symptoms. Any other comes after these.
_LEADING = (
    "tsc-unstable",
    "counter-faulty",
    "not-as-declared",
    "syscall-fallback",
    "slow-clocksource",
    UNHEEDED,
    "clock-heavy",
    "service-pays-for-source",
    "service-misses-vdso",
    "tsc-not-invariant",
    "scaling-ceiling",
    "noisy-neighbours",
    "cached-clock-backwards",
    "next-boot-differs",
    "next-kernel-differs",
    "cmdline-mismatch",
    "other-setter",
)


def unheeded_advice(host: Situation, advice: Advice, findings: list[FindingRecord]) -> list[FindingRecord]:
    """A warning for advice that calls for action where no rule has raised one, so that a pipeline can fail."""
    switches = advice.action == "switch" and is_worth_it(host, advice.clocksource)
    told = any(found["id"] in ABOUT_THE_SOURCE and rank(found["severity"]) for found in findings)
    if told or not (switches or advice.action == "investigate"):
        return []
    if switches:
        message = f"The host runs on {host.current}, and should run on {advice.clocksource}."
    elif host.current:
        message = f"The host runs on {host.current}, which is in doubt here."
    else:
        message = "The host's clocksource cannot be seen."
    evidence = f"The kernel offers: {' '.join(host.offered) or 'nothing that is visible'}."
    return [Finding(UNHEEDED, "warning", message, evidence, next_step(host)).record()]


@lru_cache(maxsize=None)
def all_rules() -> tuple[Rule, ...]:
    files = (arguments, audited, boot, measured, services, source)
    return tuple(found for file in files for found in vars(file).values() if isinstance(found, Rule))


def judge_host(record: HostFile) -> None:
    """Adds the advice and the findings. It never raises: a fault in a rule must not cost a host its measurements."""
    record["findings"] = findings_for(record)
    try:
        if "clocksource" in record["host"]:
            host = situation_of(record)
            advice = advise(host)
            record["advice"] = advice.section()
            unheeded = unheeded_advice(host, advice, record["findings"])
            record["findings"] = worst_first([*record["findings"], *unheeded])
    except Exception as error:
        record["findings"].append(_failure("advice", error).record())


def findings_for(record: HostFile) -> list[FindingRecord]:
    """What every rule finds on a host, worst first."""
    found: list[Finding] = []
    for rule in all_rules():
        try:
            found.extend(rule(record))
        except Exception as error:
            found.append(_failure(" and ".join(rule.ids), error))
    if record["host"].get("declared"):
        found = [_in_view_of_inventory(finding, situation_of(record)) for finding in found]
    return worst_first(finding.record() for finding in found)


def _in_view_of_inventory(finding: Finding, host: Situation) -> Finding:
    """Lowers a finding to information where the inventory asks for what it reports."""
    if finding.id in _COSTS_OF_A_SLOW_SOURCE and host.is_slow_by_choice:
        return replace(finding, severity="info", fix=f"Nothing: the inventory declares {host.current}.")
    if finding.id in LOST_AT_BOOT and host.declared.get("persist") == "none":
        return replace(finding, severity="info", fix="Nothing: clocksource_persist is none.")
    return finding


def worst_first(findings: Iterable[FindingRecord]) -> list[FindingRecord]:
    places = {name: place for place, name in enumerate(_LEADING)}
    return sorted(findings, key=lambda found: (-rank(found["severity"]), places.get(found["id"], len(places))))


def meanings() -> dict[str, str]:
    """Every finding's id, and when it appears."""
    texts: dict[str, list[str]] = defaultdict(list)
    for rule in all_rules():
        for name in rule.ids:
            texts[name].append(rule.meaning)
    for name, meaning in _OTHERS.items():
        texts[name].append(meaning)
    return {name: " ".join(texts[name]) for name in sorted(texts)}


def _failure(what: str, error: Exception) -> Finding:
    return Finding(
        "rule-failed",
        "warning",
        f"The check for {what} crashed, so it says nothing about this host.",
        f"{type(error).__name__}: {error}"[:300],
        "This is a fault in fleetclock. Report it, with this host's file from the run folder.",
    )
