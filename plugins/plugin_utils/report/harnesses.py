"""The same calls side by side: on each JVM, and by our own harness, JMH and hyperfine."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils.records.measurement import Measurement
from .fleet import Context, Fleet, Group
from .runtimes import runtime_of, thread_rows, typical

MAX_GROUPS = 20
_HARNESSES = {"native": "ours", "jmh": "JMH", "hyperfine": "hyperfine"}


def section(fleet: Fleet) -> Context | None:
    groups = [(group, tables) for group in fleet.groups for tables in [_tables(group)] if tables]
    return {"groups": groups[:MAX_GROUPS], "left_out": max(len(groups) - MAX_GROUPS, 0)} if groups else None


def _tables(group: Group) -> list[Context]:
    rows = [row for host in group.studied for row in thread_rows(host) if row["benchmark"] != "empty_loop"]
    tables = (_table(language, [row for row in rows if row["language"] == language]) for language in ("java", "c"))
    return [table for table in tables if table]


def _table(language: str, rows: list[Measurement]) -> Context | None:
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
    return {"cost": cost, "difference": cost / ours - 1 if cost and ours and harness != "ours" else None}
