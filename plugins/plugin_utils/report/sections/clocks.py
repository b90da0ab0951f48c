"""Which clock to call: the cheapest for each need, the cached ones, and each JVM and harness side by side."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Mapping, Sequence

from ....module_utils.records.measurement import Measurement
from ...runs.clocks import ADVISED, ClockChoice, candidates, choose, step_of
from ...text import formats
from ..fleet import Context, FleetView, GroupView, HostView, figures_of, first_of, runtime_of, thread_rows, typical

MAX_CHOICE_GROUPS = 40
MAX_TABLES_PER_GROUP = 12
MAX_GROUPS = 20
_HARNESSES = {"native": "ours", "jmh": "JMH", "hyperfine": "hyperfine"}


@dataclass
class _Alike:
    hosts: list[HostView] = field(default_factory=list)
    rows: dict[str, list[Measurement]] = field(default_factory=lambda: defaultdict(list))


def which_clock_section(fleet: FleetView) -> Context | None:
    """The cheapest clock for each need. Hosts of a group that get the same advice share a table."""
    groups = [(group, tables) for group in fleet.groups if (tables := _alike(group))]
    if not groups:
        return None
    shown = [
        (group, [_choice_table(*advice, alike) for advice, alike in tables[:MAX_TABLES_PER_GROUP]])
        for group, tables in groups[:MAX_CHOICE_GROUPS]
    ]
    return {
        "groups": shown,
        "left_out": sum(len(tables) for _group, tables in groups) - sum(len(t) for _group, t in shown),
    }


def _alike(group: GroupView) -> list[tuple[tuple[str, tuple[ClockChoice, ...]], _Alike]]:
    found: dict[tuple[str, tuple[ClockChoice, ...]], _Alike] = defaultdict(_Alike)
    for host in group.studied:
        for rows in candidates(thread_rows(host)).values():
            alike = found[runtime_of(rows[0]), choose(rows)]
            alike.hosts.append(host)
            for row in rows:
                alike.rows[row["benchmark"]].append(row)
    # Where there are too many tables, those for the fewest hosts are left out.
    return sorted(found.items(), key=lambda item: (-len(item[1].hosts), item[0][0]))


def _choice_table(runtime: str, choices: Sequence[ClockChoice], alike: _Alike) -> Context:
    lines = []
    for (purpose, cheapest, plain), same in groupby(choices, lambda one: (one.purpose, one.cheapest, one.plain)):
        line: Context = {"purpose": purpose, "resolutions": [choice.resolution for choice in same]}
        line["cheapest"] = _call(cheapest, alike.rows)
        if plain != cheapest:
            line["plain"] = _call(plain, alike.rows)
        lines.append(line)
    instants = alike.rows.get("instant_now", [])
    precision = {name: typical(instants, "precision", name) for name in ("samples", "finer_than_ms", "finer_than_us")}
    weak = any(row.get("weak") for rows in alike.rows.values() for row in rows)
    return {"weak": weak, "runtime": runtime, "hosts": alike.hosts, "lines": lines, "precision": precision}


def _call(benchmark: str | None, rows: Mapping[str, Sequence[Measurement]]) -> Context | None:
    if benchmark is None:
        return None
    clock, measured = ADVISED[benchmark], rows[benchmark]
    worst = max(figures_of(measured, "cache", "stale_worst_ns"), default=None)
    gives_up = [clock.gives_up]
    if worst is not None:
        gives_up.append(f"Was stale by up to {formats.duration(worst)}.")
    if clock.needs:
        gives_up.append(f"Needs {clock.needs}.")
    if any(row.get("path") == "syscall" for row in measured):
        gives_up.append("Enters the kernel.")
    return {
        "benchmark": benchmark,
        "call": clock.call,
        "cost": typical(measured, "ns_per_call", "median"),
        "step": max(map(step_of, measured)),
        "gives_up": " ".join(filter(None, gives_up)),
    }


def cached_section(fleet: FleetView) -> Context | None:
    """What each cached clock costs to read and to refresh, and how wrong it gets."""
    groups = [(group, lines) for group in fleet.groups if (lines := _cached_lines(group))]
    return first_of(groups, MAX_GROUPS)


def _cached_lines(group: GroupView) -> list[Context]:
    clocks: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    for host in group.studied:
        for row in thread_rows(host):
            if row["benchmark"].startswith("cached_"):
                clocks[runtime_of(row), row["benchmark"]].append(row)
    return [
        {"runtime": runtime, "benchmark": benchmark, **_cached_figures(rows)}
        for (runtime, benchmark), rows in clocks.items()
        if any(row.get("cache") for row in rows)
    ]


def _cached_figures(rows: Sequence[Measurement]) -> Context:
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


def harnesses_section(fleet: FleetView) -> Context | None:
    """The same calls on each JVM, and by our own harness, JMH and hyperfine."""
    groups = [(group, tables) for group in fleet.groups if (tables := _harness_tables(group))]
    return first_of(groups, MAX_GROUPS)


def _harness_tables(group: GroupView) -> list[Context]:
    rows = [row for host in group.studied for row in thread_rows(host) if row["benchmark"] != "empty_loop"]
    tables = (
        _harness_table(language, [row for row in rows if row["language"] == language]) for language in ("java", "c")
    )
    return [table for table in tables if table]


def _harness_table(language: str, rows: list[Measurement]) -> Context | None:
    # A call is shown where there is something to set beside our figure for the default JVM.
    others = [row for row in rows if _column(row) != (runtime_of({"language": language}), "ours")]
    calls = {(row["benchmark"], row["threads"]) for row in others if row["threads"] == 1 or _column(row)[1] != "ours"}
    if not calls:
        return None
    cells: dict[tuple[str, int], dict[tuple[str, str], list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if (row["benchmark"], row["threads"]) in calls:
            cells[row["benchmark"], row["threads"]][_column(row)].append(row)
    columns = list(dict.fromkeys(_column(row) for row in rows))
    lines = []
    for (benchmark, threads), by_column in cells.items():
        costs = {column: typical(by_column[column], "ns_per_call", "median") for column in columns}
        lines.append(
            {"benchmark": benchmark, "threads": threads, "cells": [_cell(costs, column) for column in columns]}
        )
    return {"weak": any(row.get("weak") for row in rows), "columns": columns, "lines": lines}


def _column(row: Measurement) -> tuple[str, str]:
    harness = row.get("harness", "native")
    return runtime_of(row), _HARNESSES.get(harness, harness)


def _cell(costs: dict[tuple[str, str], float | None], column: tuple[str, str]) -> Context:
    runtime, harness = column
    cost, ours = costs[column], costs.get((runtime, "ours"))
    if cost and ours and harness != "ours":
        return {"cost": cost, "difference": cost / ours - 1}
    return {"cost": cost}
