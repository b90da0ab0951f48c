"""The verdict on each instance type, for a `qualify` run."""

from __future__ import annotations

from ..qualifying.outcome import TypeVerdict, read_outcome
from ..text.formats import ABSENT, nanoseconds
from ..text.printing import table, wrapped
from .fleet import Context, Fleet


def section(fleet: Fleet) -> Context | None:
    outcome = read_outcome(fleet.folder.path)
    return {**outcome, "setting": setting} if outcome else None


def setting(entry: TypeVerdict) -> str:
    return f"clocksource_name={entry['bake']}{' (or auto)' * entry['auto_agrees']}" if entry["bake"] else ABSENT


def terminal_lines(fleet: Fleet) -> list[str]:
    outcome = read_outcome(fleet.folder.path)
    types = outcome["types"] if outcome else []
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
