"""What each cached clock costs to read and to refresh, and how wrong it gets."""

from __future__ import annotations

from collections import defaultdict
from typing import Sequence

from ...module_utils.records.measurement import Measurement
from .fleet import Context, Fleet, Group
from .runtimes import figures_of, runtime_of, thread_rows, typical

MAX_GROUPS = 20


def section(fleet: Fleet) -> Context | None:
    groups = [(group, lines) for group in fleet.groups for lines in [_lines(group)] if lines]
    return {"groups": groups[:MAX_GROUPS], "left_out": max(len(groups) - MAX_GROUPS, 0)} if groups else None


def _lines(group: Group) -> list[Context]:
    clocks: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    for host in group.studied:
        for row in thread_rows(host):
            if row["benchmark"].startswith("cached_"):
                clocks[runtime_of(row), row["benchmark"]].append(row)
    return [
        {"runtime": runtime, "benchmark": benchmark, **_figures(rows)}
        for (runtime, benchmark), rows in clocks.items()
        if any(row.get("cache") for row in rows)
    ]


def _figures(rows: Sequence[Measurement]) -> Context:
    readers = sorted({row["threads"] for row in rows})
    return {
        "weak": any(row.get("weak") for row in rows),
        "costs": [
            (count, typical((row for row in rows if row["threads"] == count), "ns_per_call", "median"))
            for count in readers
        ],
        **{name: typical(rows, "cache", name) for name in ("updater_cpu_share", "stale_median_ns", "outside_share")},
        **{name: sum(figures_of(rows, "cache", name)) for name in ("checks", "backwards_within", "backwards_between")},
        "stale_worst_ns": max(figures_of(rows, "cache", "stale_worst_ns"), default=None),
    }
