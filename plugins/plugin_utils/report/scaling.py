"""How cost and total rate change as workers are added."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Callable, Iterable

from ...module_utils.records.measurement import Measurement, is_single
from ..runs.headline import own_rows
from .charts import line_chart
from .fleet import Context, Fleet

MAX_GROUPS = 8
CALLS = ("gettimeofday", "current_time_millis")

Curves = dict[str, dict[int, list[Measurement]]]


def section(fleet: Fleet) -> Context | None:
    groups = [(group, curves(row for host in group.studied for row in own_rows(host.record))) for group in fleet.groups]
    scaled = [(group, found) for group, found in groups if found]
    if not scaled:
        return None
    return {
        "groups": [(group, charts(found)) for group, found in scaled[:MAX_GROUPS]],
        "left_out": max(len(scaled) - MAX_GROUPS, 0),
    }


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
            name = ", ".join(
                [*origin, *(f"SMT {value}" if key == "smt" else str(value) for key, value in variant.items())]
            )
            origins[name] = origin
            found[name][row["threads"]].append(row)
    for name, (benchmark, workers) in origins.items():
        alone = starts[benchmark, workers] or list(filter(is_single, starts[benchmark, "threads"]))
        if alone:
            found[name][1] = alone
    return found


def charts(found: Curves) -> list[str]:
    """Cost per call, and total rate."""

    def series(figure: Callable[[Measurement], float]) -> dict[str, list[tuple[float, float]]]:
        return {
            name: [(workers, median(map(figure, rows))) for workers, rows in sorted(points.items())]
            for name, points in found.items()
        }

    workers = sorted({count for points in found.values() for count in points})
    return [
        line_chart(
            series(lambda row: row["ns_per_call"]["median"]), x_title="Workers", y_title="ns per call", x_steps=workers
        ),
        line_chart(
            series(_million_calls), x_title="Workers", y_title="Million calls a second, in all", x_steps=workers
        ),
    ]


def _million_calls(row: Measurement) -> float:
    rate = row.get("calls_per_second") or row["threads"] * 1e9 / max(row["ns_per_call"]["median"], 1e-3)
    return float(rate / 1e6)
