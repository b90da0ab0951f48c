"""The warning for advice that calls for action where no rule has raised one, so that a pipeline can fail on it."""

from __future__ import annotations

from ...module_utils.advice.advise import Advice, is_worth_it
from ...module_utils.advice.situation import Situation
from ...module_utils.records.host_file import FindingRecord
from .finding import Finding, rank
from .rules.source import next_step

UNHEEDED = "source-needs-action"
MEANING = {
    UNHEEDED: "The advice is to investigate, or to switch for safety or a real gain, and no other warning says so."
}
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


def unheeded_advice(host: Situation, advice: Advice, findings: list[FindingRecord]) -> list[FindingRecord]:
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
