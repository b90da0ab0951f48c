"""The verdict on each instance type, for a `qualify` run."""

from __future__ import annotations

from typing import Any

from ..qualifying.outcome import read_outcome
from ..text.formats import ABSENT, nanoseconds
from ..text.printing import table, wrapped
from .fleet import Fleet


def section(fleet: Fleet) -> dict[str, Any] | None:
    outcome = read_outcome(fleet.folder.path)
    return outcome and {**outcome, "setting": setting}


def setting(entry: dict[str, Any]) -> str:
    return f"clocksource_name={entry['bake']}{' (or auto)' * entry['auto_agrees']}" if entry["bake"] else ABSENT


def terminal_lines(fleet: Fleet) -> list[str]:
    types = (read_outcome(fleet.folder.path) or {}).get("types")
    if not types:
        return []
    rows = [
        [
            one["instance_type"],
            one["verdict"],
            *map(nanoseconds, (one["cost_ns"], one["incumbent_cost_ns"])),
            setting(one),
        ]
        for one in types
    ]
    header, *lines = table(["TYPE", "VERDICT", "COST", "INCUMBENT", "BAKE"], rows)
    explained = ([line, *wrapped(" ".join(one["reasons"][:4]), "  ")] for line, one in zip(lines, types))
    return ["", header, *(line for block in explained for line in block)]
