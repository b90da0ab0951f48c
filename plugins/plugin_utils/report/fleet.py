"""A run as the report and the terminal see it: each host's verdict, and hosts grouped with their like."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from ...module_utils.records.host import HostFacts, type_of
from ...module_utils.records.host_file import FindingRecord, HostFile, Run
from ...module_utils.records.measurement import Measurement
from ..findings.finding import rank
from ..runs.headline import headline, single
from ..runs.host_file import current_clocksource
from ..runs.run_folder import RunFolder
from .source_gaps import failed_source

# The variables of a template.
Context = dict[str, object]

# Worst first. These are also the page's CSS classes.
LEVELS = ("critical", "failed", "unreachable", "warning", "outlier", "ok")
# An outlier is slower than its group's median by both of these.
_OUTLIER_RATIO, _OUTLIER_NS = 1.25, 5


@dataclass
class Host:
    record: HostFile
    # Its cost over its group's median, where the group has three or more measured hosts.
    against_group: float | None = None
    is_outlier: bool = False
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

    @cached_property
    def problems(self) -> list[FindingRecord]:
        """Warnings and worse, worst first."""
        serious = [finding for finding in self.record["findings"] if rank(finding["severity"])]
        return sorted(serious, key=lambda finding: -rank(finding["severity"]))

    @property
    def level(self) -> str:
        if self.facts["status"] != "ok":
            return str(self.facts["status"])
        if self.problems:
            return "critical" if self.problems[0]["severity"] == "critical" else "warning"
        return "outlier" if self.is_outlier else "ok"

    @property
    def verdict(self) -> str:
        weak = " (weak figures)" if self.headline and self.headline.get("weak") else ""
        if self.facts["status"] != "ok" and (source := failed_source(self.record)):
            # Beside this stand the source in use and its figures, which may be sound.
            return f"{self.level} on {source}"
        if self.level in ("critical", "warning"):
            return f"{self.level}: {self.problems[0]['id']}{weak}"
        if self.level == "outlier":
            return f"{self.against_group:.1f}x its group{weak}"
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

    @property
    def label(self) -> str:
        return " · ".join(filter(None, (self.instance_type, self.image, self.clocksource))) or "unknown"

    @cached_property
    def costs(self) -> list[float]:
        return [host.cost for host in self.hosts if host.cost is not None]

    @property
    def cost(self) -> float | None:
        return median(self.costs) if self.costs else None

    @property
    def flagged(self) -> int:
        return sum(host.level != "ok" for host in self.hosts)


@dataclass
class Fleet:
    folder: RunFolder
    # Both worst first.
    hosts: list[Host]
    groups: list[Group]
    # A message for each host file that could not be read.
    unreadable: list[str]

    @property
    def run(self) -> Run:
        return self.hosts[0].record["run"] if self.hosts else {"id": self.folder.id}

    def count(self, *levels: str) -> int:
        return sum(host.level in levels for host in self.hosts)


def load_fleet(folder: RunFolder) -> Fleet:
    unreadable: list[str] = []
    hosts = [Host(record) for record in folder.hosts(unreadable)]
    groups = _grouped(hosts)
    for group in groups:
        _mark_outliers(group)
    hosts.sort(key=lambda host: (LEVELS.index(host.level), -(host.cost or 0), host.name))
    for number, host in enumerate(hosts, 1):
        host.number = number
    groups.sort(key=lambda group: (min(LEVELS.index(host.level) for host in group.hosts), -len(group.hosts)))
    return Fleet(folder, hosts, groups, unreadable)


def _grouped(hosts: list[Host]) -> list[Group]:
    members: dict[tuple[str, str, str], list[Host]] = defaultdict(list)
    for host in hosts:
        kind = type_of(host.facts)
        if kind or host.facts["status"] == "ok":
            members[str(kind or ""), str(host.facts.get("image") or ""), str(host.clocksource or "")].append(host)
    return [Group(*key, hosts=alike) for key, alike in sorted(members.items())]


def _mark_outliers(group: Group) -> None:
    usual = group.cost
    if not usual or len(group.costs) < 3:
        return
    for host in group.hosts:
        if host.cost is not None:
            host.against_group = host.cost / usual
            host.is_outlier = host.against_group > _OUTLIER_RATIO and host.cost - usual > _OUTLIER_NS
