"""A host file, and the parts of one that a host sends. The JSON Schema and the reader's checks are made from these."""

from __future__ import annotations

import sys
from typing import TypedDict

from .audit import Audit
from .census import CensusSummary, Service
from .host import HostFacts
from .measurement import Conditions, CounterHealth, Measurement
from .notes import ALWAYS, DETAIL, NEEDED, one_of
from .profile import Profile

if sys.version_info >= (3, 9):
    from typing import Annotated

SCHEMA = 1
SEVERITIES = ("info", "warning", "critical")
PROFILES = ("smoke", "default", "full")


class Run(TypedDict, total=False):
    """The same in every file of a run, its slices and resumes included."""

    id: Annotated[str, NEEDED]
    started: Annotated[str, NEEDED, {"pattern": "^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}Z$"}]
    kind: Annotated[str, "The playbook that made the run; benchmark if absent."]
    profile: Annotated[str | None, ALWAYS, one_of(*PROFILES, None)]
    tool_version: Annotated[str, ALWAYS]
    labels: Annotated[dict[str, object], ALWAYS, {"additionalProperties": {"type": "string"}}]


class Skip(TypedDict):
    what: str
    reason: str


class FindingRecord(TypedDict, total=False):
    id: Annotated[str, NEEDED]
    severity: Annotated[str, NEEDED, one_of(*SEVERITIES)]
    message: Annotated[str, NEEDED]
    evidence: str
    fix: str
    service: Annotated[str, "Where it is about one."]


class AdviceRecord(TypedDict, total=False):
    """What the host should run, by the rules of the release that made the run."""

    action: Annotated[str, ALWAYS, one_of("keep", "switch", "investigate")]
    clocksource: Annotated[str | None, ALWAYS, "The source in use, unless the action is switch."]
    rule: Annotated[str, ALWAYS]
    reasons: Annotated[list[str], ALWAYS]
    reference: Annotated[str, ALWAYS]


class ChangeRecord(TypedDict, total=False):
    """What tune or revert did to the host. Every file of such a run has it."""

    before: Annotated[str | None, ALWAYS, "The source in use. Null if it is not known."]
    after: Annotated[str | None, ALWAYS]
    persist: Annotated[str, ALWAYS, one_of("cmdline", "unit", "none")]
    outcome: Annotated[str, ALWAYS, one_of("changed", "unchanged", "left_alone", "failed", "unreachable", "waiting")]
    files: Annotated[list[str], "Those that were edited."]
    soak_seconds: Annotated[int | None, "Null unless a soak was passed."]
    cost_before_ns: Annotated[float | None, "Of a reading of the time, where a tune moved the host."]
    cost_after_ns: float | None
    cores_won: Annotated[float, "By the calls that `census_run` counted, where there is one."]
    census_run: str
    boot: Annotated[str | None, one_of("trial", "plain", None), "Null unless a boot was verified."]
    drained: Annotated[bool, "The host is still out of service."]
    touched: Annotated[bool, "This run changed the host, or began to and did not undo it."]
    remaining: Annotated[bool, "The next run has the change, a hold or a reboot still to do here."]
    sick: Annotated[bool, "The host failed its health command before this run had touched it."]
    note: Annotated[str | None, "Why it was left alone, remains, or failed."]
    recorded: Annotated[str, "When this was written, in UTC."]


class AfterReboot(TypedDict, total=False):
    """What qualify saw after its reboot."""

    clocksource: Annotated[str | None, NEEDED]
    available: Annotated[list[str], NEEDED]
    findings: Annotated[list[FindingRecord], "Those that were new."]


class Sections(TypedDict, total=False):
    """What a visit to a host can find out."""

    host: Annotated[HostFacts, NEEDED]
    measurements: Annotated[list[Measurement], ALWAYS]
    skipped: Annotated[list[Skip], ALWAYS]
    conditions: Annotated[list[Conditions], DETAIL]
    counter: Annotated[CounterHealth, DETAIL]
    tails: Annotated[
        dict[str, object], DETAIL, "Where they were measured: cpu, pinned, isolated, nohz_full, governor and hz."
    ]
    profile: Annotated[Profile, DETAIL]
    audit: Annotated[Audit, DETAIL]
    census: Annotated[list[Service], DETAIL, "The dearest first. Absent unless a census was taken."]
    census_summary: Annotated[CensusSummary, DETAIL]
    reboot: Annotated[AfterReboot, DETAIL]


class HostFile(Sections, total=False):
    """One host's record of one run. Readers ignore the fields that they do not know."""

    schema: Annotated[int, NEEDED, one_of(SCHEMA)]
    run: Annotated[Run, NEEDED]
    findings: Annotated[list[FindingRecord], ALWAYS]
    advice: Annotated[AdviceRecord, DETAIL]
    change: ChangeRecord


class Answer(Sections, total=False):
    """A module's answer. What it has beyond the sections is for the controller, and is not stored."""

    errors: list[str]
    folded: str
