"""What each call costs on each group of hosts: alone, as workers are added, and beside noisy neighbours."""

from __future__ import annotations

import math
from collections import defaultdict
from statistics import median
from typing import Iterable, NamedTuple, TypedDict

from ....module_utils.records.measurement import Measurement, is_single
from ...runs.measurement import own_rows
from ..charts import line_chart
from ..fleet import Context, FleetView, GroupView, HostView, first_of, rows_having, shared_path, typical

GROUPS_PER_TABLE = 4
MAX_GROUPS = 40
MAX_SCALED_GROUPS = 8
CALLS = ("gettimeofday", "current_time_millis")

Curves = dict[str, dict[int, list[Measurement]]]
MAX_NEIGHBOUR_LINES = 40


class Cell(TypedDict, total=False):
    cost: float
    path: str | None
    # Of its bar, in percent.
    width: int


def section(fleet: FleetView) -> Context | None:
    measured = [group for group in fleet.groups if group.costs]
    if not measured:
        return None
    columns = [(group, _cells(group)) for group in measured[:MAX_GROUPS]]
    dearest = max(cell["cost"] for _group, cells in columns for cell in cells.values())
    for _group, cells in columns:
        for cell in cells.values():
            cell["width"] = round(100 * math.log1p(max(cell["cost"], 0)) / math.log1p(max(dearest, 1)))
    return {
        "calls": list(dict.fromkeys(call for _group, cells in columns for call in cells)),
        "tables": [columns[start : start + GROUPS_PER_TABLE] for start in range(0, len(columns), GROUPS_PER_TABLE)],
        "left_out": len(measured) - len(columns),
    }


def _cells(group: GroupView) -> dict[tuple[str, str], Cell]:
    calls: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    for host in group.studied:
        for row in filter(is_single, own_rows(host.record)):
            calls[row["language"], row["benchmark"]].append(row)
    return {call: _cell(rows) for call, rows in calls.items()}


def _cell(rows: list[Measurement]) -> Cell:
    paths = {row.get("path") for row in rows} - {None}
    return {
        "cost": median(row["ns_per_call"]["median"] for row in rows),
        "path": shared_path(paths),
    }


class Scaling(NamedTuple):
    group: GroupView
    # Its hosts that have a ceiling, accepted or not.
    capped: list[HostView]
    # How many times dearer a call gets as workers are added, on the worst curve.
    growth: float
    curves: Curves


def scaling_section(fleet: FleetView) -> Context | None:
    """A line for every group, with the one that scales worst first, and the first few groups' curves."""
    ranked = []
    for group in fleet.groups:
        found = curves(row for host in group.studied for row in own_rows(host.record))
        capped = [host for host in group.hosts if host.has_ceiling]
        if found or capped:
            ranked.append(Scaling(group, capped, max(map(_growth, found.values()), default=0), found))
    if not ranked:
        return None
    ranked.sort(key=lambda one: (not one.capped, -one.growth))
    drawn = [one for one in ranked if one.curves][:MAX_SCALED_GROUPS]
    return {"ranked": ranked, "groups": [(one.group, charts(one.curves)) for one in drawn]}


def _growth(curve: dict[int, list[Measurement]]) -> float:
    costs = [median(row["ns_per_call"]["median"] for row in rows) for _workers, rows in sorted(curve.items())]
    return max(costs) / costs[0] if costs[0] > 0 else 0


def curves(measurements: Iterable[Measurement]) -> Curves:
    """The rows at each worker count, for each way of adding workers."""
    found: Curves = defaultdict(lambda: defaultdict(list))
    starts: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    origins: dict[str, tuple[str, str]] = {}
    for row in measurements:
        variant = row.get("variant") or {}
        if row["benchmark"] not in CALLS or set(variant) - {"placement", "smt"}:
            continue
        origin = row["benchmark"], row.get("workers", "threads")
        if row["threads"] == 1:
            starts[origin].append(row)
        else:
            name = ", ".join([*origin, *map(_variant_label, variant.items())])
            origins[name] = origin
            found[name][row["threads"]].append(row)
    for name, (benchmark, workers) in origins.items():
        alone = starts[benchmark, workers] or list(filter(is_single, starts[benchmark, "threads"]))
        if alone:
            found[name][1] = alone
    return found


def _variant_label(setting: tuple[str, object]) -> str:
    name, value = setting
    return f"SMT {value}" if name == "smt" else str(value)


def charts(found: Curves) -> list[str]:
    """Draws the cost per call, and the total rate."""
    costs, rates = defaultdict(list), defaultdict(list)
    for name, points in found.items():
        for workers, rows in sorted(points.items()):
            costs[name].append((workers, median(row["ns_per_call"]["median"] for row in rows)))
            rates[name].append((workers, median(map(_million_calls, rows))))
    return [
        line_chart(costs, x_title="Workers", y_title="ns per call"),
        line_chart(rates, x_title="Workers", y_title="Million calls a second, in all"),
    ]


def _million_calls(row: Measurement) -> float:
    rate = row.get("calls_per_second") or row["threads"] * 1e9 / max(row["ns_per_call"]["median"], 1e-3)
    return float(rate / 1e6)


def neighbours_section(fleet: FleetView) -> Context | None:
    """What one reader pays while others read the clock flat out."""
    names = ("count", "quiet_ns", "noisy_ns", "calls_per_second")
    lines = []
    for group in fleet.groups:
        for benchmark, rows in rows_having(group.studied, "neighbours").items():
            figures = {name: typical(rows, "neighbours", name) for name in names}
            lines.append({"label": group.label, "benchmark": benchmark, **figures})
    return first_of(lines, MAX_NEIGHBOUR_LINES)
