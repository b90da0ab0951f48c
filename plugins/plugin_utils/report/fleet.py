"""A run as the report and the terminal see it: each host's verdict, and hosts grouped with their like."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Callable, Iterable, NamedTuple, Sequence, TypeVar

from ...module_utils.advice.advise import Advice
from ...module_utils.advice.situation import Situation, situation_of
from ...module_utils.kernel.sources import KNOWN_SOURCES
from ...module_utils.records.census import Service
from ...module_utils.records.host import HostFacts, offered_by
from ...module_utils.records.host_file import FindingRecord, HostFile, Run
from ...module_utils.records.measurement import Measurement
from ..census.gains import cores_regained, is_faster
from ..findings.finding import rank
from ..regressions.acknowledgements import Acknowledgement
from ..regressions.verdicts import VerdictEntry, Verdicts
from ..runs.host_file import current_clocksource
from ..runs.measurement import headline, jvm_of, single
from ..runs.run_folder import RunFolder

# The variables of a template.
Context = dict[str, object]
_Item = TypeVar("_Item")

# Worst first. These are also the page's CSS classes.
LEVELS = ("critical", "failed", "unreachable", "warning", "outlier", "suspect", "remaining", "unjudged", "ok")
# It is shown, but it is the time daemon's business, and no clocksource would mend it.
TIME_SYNC = "time-unsynchronised"
# This keeps a page for thousands of hosts small. Hosts come worst first, and the CSVs have every figure.
HOSTS_IN_FULL = 100
# The to-do lists, in the order of the report.
LISTS = ("tune", "investigate", "unreachable", "remaining", "optional")
# The lists whose hosts need no attention. None stands for no list.
CALM_LISTS = ("remaining", "optional", None)
# How a host that is on no list is counted.
NOT_CLEARED, HEALTHY = "unjudged", "healthy"
NOT_CHECKED = "This run has not been checked for regressions."
_ON_SOURCE = re.compile(r"On ([\w.-]+), ")


class Need(NamedTuple):
    """The to-do list that a host is on, and the one cause and fix that put it there."""

    todo: str
    # One of LEVELS, and the finding's id or the like.
    level: str
    about: str
    cause: str
    fix: str
    evidence: str = ""
    reference: str = ""


class Doubt(NamedTuple):
    """Why a host cannot be called well, although it puts the host on no to-do list."""

    # One of LEVELS, and the host's verdict.
    level: str
    words: str
    text: str

    @property
    def is_of_gate(self) -> bool:
        return self.level in ("suspect", "unjudged")


@dataclass
class HostView:
    record: HostFile
    advice: Advice | None = None
    # Worst first, regressions included. Those that are accepted are kept apart.
    findings: list[FindingRecord] = field(default_factory=list)
    accepted: list[tuple[FindingRecord, Acknowledgement]] = field(default_factory=list)
    need: Need | None = None
    # If not, the record has only the headline calls' single-thread figures.
    in_full: bool = True
    doubts: list[Doubt] = field(default_factory=list)
    # Of any of its measurements. 0 if it has none.
    most_workers: int = 0
    # Its cost over its group's median, where the group has three or more measured hosts.
    against_group: float | None = None
    # Its place in the fleet, from which the page makes ids: names cannot be trusted there.
    number: int = 0

    @property
    def facts(self) -> HostFacts:
        return self.record["host"]

    @cached_property
    def situation(self) -> Situation:
        return situation_of(self.record)

    @cached_property
    def name(self) -> str:
        return str(self.facts["name"])

    @cached_property
    def clocksource(self) -> str | None:
        return current_clocksource(self.record)

    @cached_property
    def headline(self) -> Measurement | None:
        return headline(self.record)

    @cached_property
    def cost(self) -> float | None:
        return self.headline["ns_per_call"]["median"] if self.headline else None

    @property
    def path(self) -> str | None:
        return (self.headline or self.record.get("audit", {})).get("path")

    @cached_property
    def java_cost(self) -> float | None:
        row = single(self.record, "java", "current_time_millis")
        return row["ns_per_call"]["median"] if row else None

    @property
    def labels(self) -> dict[str, str]:
        return self.facts.get("labels", {})

    @property
    def services(self) -> list[Service]:
        return self.record.get("census", [])

    @property
    def gains_by_tune(self) -> bool:
        return self.todo == "tune" and is_faster(self.advice)

    @cached_property
    def tunable_cores(self) -> float:
        """What tune gives back, by the host's census. 0 without one."""
        return cores_regained(self.services).about if self.services and self.gains_by_tune else 0

    @property
    def problems(self) -> list[FindingRecord]:
        return [found for found in self.findings if rank(found["severity"]) and found["id"] != TIME_SYNC]

    @property
    def has_ceiling(self) -> bool:
        every = (*self.findings, *(found for found, _entry in self.accepted))
        return any(found["id"] == "scaling-ceiling" for found in every)

    @property
    def todo(self) -> str | None:
        return self.need.todo if self.need else None

    @property
    def level(self) -> str:
        if self.doubt:
            return self.doubt.level
        return self.need.level if self.need else "ok"

    @property
    def doubt(self) -> Doubt | None:
        """The worst doubt, where the host has nothing worse."""
        if not self.doubts or self.todo not in ("optional", None):
            return None
        return min(self.doubts, key=lambda doubt: LEVELS.index(doubt.level))

    @property
    def standing(self) -> str:
        """Its to-do list, or else NOT_CLEARED or HEALTHY."""
        return self.todo or (NOT_CLEARED if self.doubts else HEALTHY)

    @cached_property
    def time_sync(self) -> str | None:
        """Its clock's state against NTP: adrift, accepted, unknown or in step. None if that was not looked at."""
        severities = [found["severity"] for found in self.findings if found["id"] == TIME_SYNC]
        if any(map(rank, severities)):
            return "adrift"
        if any(found["id"] == TIME_SYNC for found, _entry in self.accepted):
            return "accepted"
        sync = self.record.get("audit", {}).get("time")
        if not sync and not severities:
            return None
        return "in step" if sync and sync["synchronised"] and not severities else "unknown"

    @property
    def needs_attention(self) -> bool:
        return self.todo not in CALM_LISTS

    @property
    def is_weak(self) -> bool:
        return bool(self.headline and self.headline.get("weak"))

    @property
    def verdict(self) -> str:
        weak = " (weak figures)" if self.is_weak else ""
        if self.facts["status"] != "ok" and (source := failed_source(self.record)):
            # Beside this stand the source in use and its figures, which may be sound.
            return f"{self.level} on {source}"
        if self.doubt:
            return self.doubt.words + weak
        if self.need and self.level in ("critical", "warning"):
            return f"{self.level}: {self.need.about}{weak}"
        if self.level == "outlier":
            return f"{self.against_group:.1f}x its group{weak}"
        if self.level == "ok" and any(rank(found["severity"]) for found, _entry in self.accepted):
            return f"accepted{weak}"
        if self.level == "ok" and not self.headline and self.record["run"].get("kind", "benchmark") == "benchmark":
            return "not measured"
        return self.level + weak


@dataclass
class GroupView:
    """Hosts that should cost the same."""

    instance_type: str
    image: str
    clocksource: str
    hosts: list[HostView] = field(default_factory=list)
    sample: list[HostView] = field(default_factory=list)

    @property
    def label(self) -> str:
        return " · ".join(filter(None, (self.instance_type, self.image, self.clocksource))) or "unknown"

    @property
    def studied(self) -> list[HostView]:
        """The hosts whose every measurement is at hand: in a large run, an even sample."""
        return self.sample or [host for host in self.hosts if host.in_full]

    @cached_property
    def costs(self) -> list[float]:
        return [host.cost for host in self.hosts if host.cost is not None]

    @property
    def cost(self) -> float | None:
        return median(self.costs) if self.costs else None

    @property
    def flagged(self) -> int:
        return sum(host.needs_attention for host in self.hosts)


class Since(NamedTuple):
    """What has changed since an earlier run."""

    run: str
    sentences: list[str]


class StillOpen(NamedTuple):
    """An item of the newest run that could see it, on the hosts where no newer one has closed it."""

    run: str
    about: str
    level: str
    text: str
    hosts: list[str]


@dataclass
class FleetView:
    folder: RunFolder
    # Both worst first.
    hosts: list[HostView]
    groups: list[GroupView]
    # A message for each host file that could not be read.
    unreadable: list[str]
    verdicts: Verdicts | None = None
    # Why the run's verdicts cannot be read.
    verdicts_problem: str = ""
    since: Since | None = None
    # What other runs have left open on these hosts, and this one could not see.
    elsewhere: list[StillOpen] = field(default_factory=list)
    # What went wrong beside the report.
    warnings: list[str] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return self.hosts[0].record["run"] if self.hosts else {"id": self.folder.id}

    @property
    def kind(self) -> str:
        return self.run.get("kind") or "benchmark"

    def open_findings(self) -> dict[str, str]:
        """The worst finding that is open on each host that has one, from this run or else from an earlier one."""
        found = {name: item.text for item in reversed(self.elsewhere) for name in item.hosts}
        for host in self.hosts:
            if warnings := [one["message"] for one in host.findings if rank(one["severity"])]:
                found[host.name] = warnings[0]
        return found

    def on_list(self, todo: str | None) -> list[HostView]:
        return [host for host in self.hosts if host.todo == todo]

    def count(self, *levels: str) -> int:
        return sum(host.level in levels for host in self.hosts)

    @property
    def regressions(self) -> list[VerdictEntry]:
        return self.verdicts["regressions"] if self.verdicts else []

    @property
    def is_unchecked(self) -> bool:
        """Whether a verdict on regressions is lacking. Only a benchmark is made in order to get one."""
        return self.verdicts is None and (self.kind == "benchmark" or bool(self.verdicts_problem))

    def names_in(self, entry: VerdictEntry) -> list[str]:
        """The hosts that an entry of the verdicts is about: those that it names, or its group, or else all."""
        if name := entry.get("host"):
            return [name]
        if names := entry.get("hosts"):
            return names
        group = entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")
        return self._measured_by_group.get(group) or [host.name for host in self.hosts]

    @cached_property
    def _measured_by_group(self) -> dict[tuple[str | None, ...], list[str]]:
        names: dict[tuple[str | None, ...], list[str]] = {}
        for host in self.hosts:
            if host.most_workers:
                names.setdefault(gate_group(host.facts), []).append(host.name)
        return names


def gate_group(host: HostFacts) -> tuple[str | None, ...]:
    """The instance type, CPU and image by which the verdicts name a host's group."""
    return host.get("instance_type") or None, host.get("cpu_model") or None, host.get("image") or None


class Gap(NamedTuple):
    failed: bool
    reason: str

    @property
    def word(self) -> str:
        return "failed" if self.failed else "skipped"


def failed_source(record: HostFile) -> str | None:
    """The source on which a comparison failed. Its error begins with that name."""
    named = _ON_SOURCE.match(record["host"].get("error") or "")
    return named[1] if named and is_source(record, named[1]) else None


def source_gaps(record: HostFile) -> dict[str, Gap]:
    """The sources that a comparison failed on or left out, with the failure first."""
    gaps = {}
    if failed := failed_source(record):
        gaps[failed] = Gap(True, record["host"]["error"] or "")
    for row in record["skipped"]:
        if row["what"] != failed and is_source(record, row["what"]):
            gaps[row["what"]] = Gap(False, row["reason"])
    return gaps


def is_source(record: HostFile, name: str) -> bool:
    """Whether a name in `skipped` is a clocksource, and not a language or a call."""
    return name in KNOWN_SOURCES or name in offered_by(record["host"])


def runtime_of(row: Measurement) -> str:
    """What made the calls: C, the default JVM, or another JVM."""
    jvm = jvm_of(row)
    language = {"c": "C", "java": "Java"}.get(row["language"], str(row["language"]))
    return f"{language} on {jvm}" if jvm else language


def thread_rows(host: HostView) -> list[Measurement]:
    """Every harness's rows of threads, on the clocksource that the host runs on."""
    return [
        row
        for row in host.record["measurements"]
        if host.clocksource in (None, row.get("clocksource")) and row.get("workers", "threads") == "threads"
    ]


def typical(rows: Iterable[Measurement], group: str, name: str) -> float | None:
    """The median of a figure, over the rows that have it."""
    values = figures_of(rows, group, name)
    return median(values) if values else None


def figures_of(rows: Iterable[Measurement], group: str, name: str) -> list[float]:
    values = (figures.get(name) for row in rows if isinstance(figures := row.get(group), dict))
    return [value for value in values if isinstance(value, (int, float))]


def rows_having(hosts: Iterable[HostView], figures: str) -> dict[str, list[Measurement]]:
    """By benchmark, the rows that carry that map of figures."""
    found: dict[str, list[Measurement]] = {}
    for host in hosts:
        for row in thread_rows(host):
            if isinstance(row.get(figures), dict):
                found.setdefault(row["benchmark"], []).append(row)
    return found


def shared_path(paths: set[str | None]) -> str | None:
    """The one way into the clock that all have, or "mixed"."""
    if len(paths) > 1:
        return "mixed"
    return next(iter(paths), None)


def first_of(
    items: Sequence[_Item], most: int, describe: Callable[[_Item], object] = lambda item: item
) -> Context | None:
    """A section's variables: the first items as `groups`, and how many are `left_out`. None if there are no items."""
    if not items:
        return None
    return {"groups": [describe(item) for item in items[:most]], "left_out": len(items[most:])}
