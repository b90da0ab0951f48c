"""Clocksources side by side, for hosts that were measured on more than one."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import NamedTuple, Sequence

from ....module_utils.records.measurement import Measurement, is_ours, is_single
from ...runs.measurement import headline, own_rows, single
from ...text.formats import ABSENT, millions, nanoseconds
from ...text.printing import and_more, table
from ...text.ranges import merged, pattern_of
from ..fleet import Context, FleetView, Gap, GroupView, HostView, shared_path, source_gaps
from . import costs

MAX_GROUPS = 8
MAX_TERMINAL_HOSTS = 15
# Sources are measured one after the other, not interleaved, so a smaller difference may be only noise.
_SAME_WITHIN = 1.1
MAX_GAPS = 30


class SourceCost(NamedTuple):
    """What one source costs, as medians over the hosts that were measured on it."""

    name: str
    in_use: bool
    hosts: int
    cost: float
    # The cost on the source in use over the cost on this one, host by host.
    speed_up: float | None
    path: str | None
    java_cost: float | None
    peak_rate: float | None
    weak: list[str]

    @property
    def verdict(self) -> str:
        if self.in_use:
            return "in use"
        if self.speed_up is None:
            return ABSENT
        factor = max(self.speed_up, 1 / self.speed_up)
        if factor < _SAME_WITHIN:
            return "about the same"
        digits = 1 if factor < 10 else 0
        direction = "faster" if self.speed_up > 1 else "slower"
        return f"{factor:.{digits}f}x {direction}"


def sources(hosts: Sequence[HostView], at_least: int = 2) -> list[SourceCost]:
    """The sources that the hosts were measured on, cheapest first. None unless there are enough to compare."""
    measured: dict[str, list[HostView]] = defaultdict(list)
    for host in hosts:
        for name in {row.get("clocksource") for row in host.record["measurements"]}:
            if name and headline(host.record, name):
                measured[name].append(host)
    if len(measured) < at_least:
        return []
    return sorted((_source(name, alike) for name, alike in measured.items()), key=lambda one: (one.cost, one.name))


def section(fleet: FleetView) -> Context | None:
    compared = [(group, found) for group in fleet.groups if (found := sources(group.hosts))]
    gaps = _shared_gaps(fleet.hosts)
    if not compared and not gaps:
        return None
    groups = [_of_group(group, found) for group, found in compared[:MAX_GROUPS]]
    return {"groups": groups, "left_out": len(compared[MAX_GROUPS:]), "gaps": gaps, "most": MAX_GAPS}


def _of_group(group: GroupView, found: list[SourceCost]) -> Context:
    hosts = group.studied
    return {"label": group.label, "sources": found, "calls": _calls(hosts), "charts": _charts(hosts, found)}


def terminal_lines(fleet: FleetView) -> list[str]:
    compared = [rows for host in fleet.hosts if (rows := _terminal_rows(host))]
    if not compared:
        return []
    header = ["HOST", "SOURCE", "COST", "PATH", "JAVA", "PEAK M CALLS/S", "SPEED-UP"]
    lines = table(header, [row for rows in compared[:MAX_TERMINAL_HOSTS] for row in rows])
    return ["", *lines, *and_more(len(compared) - MAX_TERMINAL_HOSTS, "host", " in the report")]


def _terminal_rows(host: HostView) -> list[list[str]]:
    gaps, rows = source_gaps(host.record), []
    at_least = 1 if gaps else 2
    for source in sources([host], at_least):
        verdict = source.verdict
        if source.weak:
            verdict += f" (weak: {', '.join(source.weak)})"
        if gap := gaps.pop(source.name, None):
            verdict += ", then failed" if gap.failed else ", not finished"
        figures = [nanoseconds(source.cost), source.path or ABSENT, nanoseconds(source.java_cost)]
        rows.append([host.name, source.name, *figures, millions(source.peak_rate), verdict])
    return rows + [[host.name, name, *[ABSENT] * 4, gap.word] for name, gap in gaps.items()]


def _shared_gaps(hosts: Sequence[HostView]) -> list[tuple[str, Gap, list[HostView]]]:
    """Each source that failed or was skipped, with the hosts that give the same reason. Failures come first."""
    alike: dict[tuple[bool, str, tuple[str, ...]], list[HostView]] = defaultdict(list)
    for host in hosts:
        for name, gap in source_gaps(host.record).items():
            alike[not gap.failed, name, pattern_of(gap.reason)].append(host)
    shared = []
    for (skipped, name, _pattern), members in sorted(alike.items()):
        reason = merged(source_gaps(host.record)[name].reason for host in members)
        shared.append((name, Gap(not skipped, reason), members))
    return shared


def _source(name: str, hosts: list[HostView]) -> SourceCost:
    rows = [(host, row) for host in hosts if (row := headline(host.record, name))]
    java = filter(None, (single(host.record, "java", "current_time_millis", name) for host in hosts))
    paths = {row.get("path") for _host, row in rows}
    return SourceCost(
        name=name,
        in_use=hosts[0].clocksource == name,
        hosts=len(hosts),
        cost=median(_cost(row) for _host, row in rows),
        speed_up=_median([_speed_up(host, row) for host, row in rows]),
        path=shared_path(paths),
        java_cost=_median([_cost(row) for row in java]),
        peak_rate=_median([_peak_rate(host, row) for host, row in rows if host.in_full]),
        weak=sorted({word for _host, row in rows for word in row.get("weak") or ()}),
    )


def _speed_up(host: HostView, row: Measurement) -> float | None:
    in_use = single(host.record, row["language"], row["benchmark"])
    return _cost(in_use) / _cost(row) if in_use and _cost(row) > 0 else None


def _peak_rate(host: HostView, call: Measurement) -> float | None:
    rows = (row for row in own_rows(host.record, call["clocksource"]) if row["benchmark"] == call["benchmark"])
    return max(filter(None, (row.get("calls_per_second") for row in rows)), default=None)


def _calls(hosts: Sequence[HostView]) -> dict[tuple[str, str], dict[str, Context]]:
    """For each call, its cost and path on each source."""
    found: dict[tuple[str, str], dict[str, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for host in hosts:
        for row in host.record["measurements"]:
            if is_single(row) and is_ours(row):
                found[row["language"], row["benchmark"]][row.get("clocksource", "")].append(row)
    return {
        call: {
            name: {"cost": median(map(_cost, rows)), "syscall": all(row.get("path") == "syscall" for row in rows)}
            for name, rows in by_source.items()
        }
        for call, by_source in found.items()
    }


def _charts(hosts: Sequence[HostView], found: Sequence[SourceCost]) -> list[str]:
    """One curve for each source: its plainest way of adding workers, which the benchmark lists first."""
    curves: costs.Curves = {}
    for source in found:
        ways = costs.curves(row for host in hosts for row in own_rows(host.record, source.name))
        curves.update({f"{source.name}: {way}": points for way, points in list(ways.items())[:1]})
    return costs.charts(curves) if curves else []


def _cost(row: Measurement) -> float:
    return float(row["ns_per_call"]["median"])


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value]
    return median(known) if known else None
