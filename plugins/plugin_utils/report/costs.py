"""What each clock costs, for each group of hosts."""

from __future__ import annotations

import math
from collections import defaultdict
from statistics import median
from typing import TypedDict

from ...module_utils.records.measurement import Measurement, is_single
from ..runs.headline import own_rows
from .fleet import Context, Fleet, Group

GROUPS_PER_TABLE = 4
MAX_GROUPS = 40


class Cell(TypedDict, total=False):
    cost: float
    path: str | None
    # Of its bar, in percent.
    width: int


def section(fleet: Fleet) -> Context | None:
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


def _cells(group: Group) -> dict[tuple[str, str], Cell]:
    calls: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
    for host in group.studied:
        for row in filter(is_single, own_rows(host.record)):
            calls[row["language"], row["benchmark"]].append(row)
    return {call: _cell(rows) for call, rows in calls.items()}


def _cell(rows: list[Measurement]) -> Cell:
    paths = {row.get("path") for row in rows} - {None}
    return {
        "cost": median(row["ns_per_call"]["median"] for row in rows),
        "path": "mixed" if len(paths) > 1 else next(iter(paths), None),
    }
