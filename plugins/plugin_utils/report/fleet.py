"""A run as the report and the terminal see it: each host's verdict, and hosts grouped with their like."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import NamedTuple

from ...module_utils.advice.advise import Advice
from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import FindingRecord, HostFile, Run
from ...module_utils.records.measurement import Measurement
from ..findings.finding import rank
from ..regressions.acknowledgements import Acknowledgement
from ..regressions.verdicts import Verdicts
from ..runs.headline import headline, single
from ..runs.host_file import current_clocksource
from ..runs.run_folder import RunFolder
from .source_gaps import failed_source
from .triage import Need

# The variables of a template.
Context = dict[str, object]

# Worst first. These are also the page's CSS classes.
LEVELS = ("critical", "failed", "unreachable", "warning", "outlier", "ok")
# It is shown, but it is the time daemon's business, and no clocksource would mend it.
TIME_SYNC = "time-unsynchronised"
# These keep a page for thousands of hosts small. Hosts come worst first, and the CSVs have every figure.
HOSTS_IN_FULL, HOSTS_IN_BRIEF = 100, 1000


@dataclass
class Host:
    record: HostFile
    advice: Advice | None = None
    # Worst first, regressions included. Those that are accepted are kept apart.
    findings: list[FindingRecord] = field(default_factory=list)
    accepted: list[tuple[FindingRecord, Acknowledgement]] = field(default_factory=list)
    need: Need | None = None
    # If not, the record has only the headline calls' single-thread figures.
    in_full: bool = True
    # False if it came after the run was judged.
    is_judged: bool = True
    # Its cost over its group's median, where the group has three or more measured hosts.
    against_group: float | None = None
    # Its place in the fleet, from which the page makes ids: names cannot be trusted there.
    number: int = 0

    @property
    def facts(self) -> HostFacts:
        return self.record["host"]

    @property
    def name(self) -> str:
        return str(self.facts["name"])

    @property
    def clocksource(self) -> str | None:
        return current_clocksource(self.record)

    @cached_property
    def headline(self) -> Measurement | None:
        return headline(self.record)

    @property
    def cost(self) -> float | None:
        return self.headline["ns_per_call"]["median"] if self.headline else None

    @property
    def path(self) -> str | None:
        return (self.headline or self.record.get("audit", {})).get("path")

    @property
    def java_cost(self) -> float | None:
        row = single(self.record, "java", "current_time_millis")
        return row["ns_per_call"]["median"] if row else None

    @property
    def problems(self) -> list[FindingRecord]:
        return [found for found in self.findings if rank(found["severity"]) and found["id"] != TIME_SYNC]

    @property
    def todo(self) -> str | None:
        return self.need.todo if self.need else None

    @property
    def level(self) -> str:
        return self.need.level if self.need else "ok"

    @property
    def has_detail(self) -> bool:
        return self.number <= HOSTS_IN_BRIEF

    @property
    def verdict(self) -> str:
        weak = " (weak figures)" if self.headline and self.headline.get("weak") else ""
        if self.facts["status"] != "ok" and (source := failed_source(self.record)):
            # Beside this stand the source in use and its figures, which may be sound.
            return f"{self.level} on {source}"
        if self.need and self.level in ("critical", "warning"):
            return f"{self.level}: {self.need.about}{weak}"
        if self.level == "outlier":
            return f"{self.against_group:.1f}x its group{weak}"
        if self.level == "ok" and not self.is_judged:
            return f"not judged yet{weak}"
        if self.level == "ok" and any(rank(found["severity"]) for found, _entry in self.accepted):
            return f"accepted{weak}"
        if self.level == "ok" and not self.headline and self.record["run"].get("kind", "benchmark") == "benchmark":
            return "not measured"
        return self.level + weak


@dataclass
class Group:
    """Hosts that should cost the same."""

    instance_type: str
    image: str
    clocksource: str
    hosts: list[Host] = field(default_factory=list)
    sample: list[Host] = field(default_factory=list)

    @property
    def label(self) -> str:
        return " · ".join(filter(None, (self.instance_type, self.image, self.clocksource))) or "unknown"

    @property
    def studied(self) -> list[Host]:
        """Those whose every measurement is at hand: in a large run, an even sample."""
        return self.sample or [host for host in self.hosts if host.in_full]

    @cached_property
    def costs(self) -> list[float]:
        return [host.cost for host in self.hosts if host.cost is not None]

    @property
    def cost(self) -> float | None:
        return median(self.costs) if self.costs else None

    @property
    def flagged(self) -> int:
        return sum(host.level != "ok" for host in self.hosts)


class Since(NamedTuple):
    """What has changed since an earlier run."""

    run: str
    sentences: list[str]


@dataclass
class Fleet:
    folder: RunFolder
    # Both worst first.
    hosts: list[Host]
    groups: list[Group]
    # A message for each host file that could not be read.
    unreadable: list[str]
    verdicts: Verdicts | None = None
    since: Since | None = None
    # What went wrong beside the report.
    warnings: list[str] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return self.hosts[0].record["run"] if self.hosts else {"id": self.folder.id}

    @property
    def kind(self) -> str:
        return self.run.get("kind") or "benchmark"

    def on_list(self, todo: str | None) -> list[Host]:
        return [host for host in self.hosts if host.todo == todo]

    def count(self, *levels: str) -> int:
        return sum(host.level in levels for host in self.hosts)
