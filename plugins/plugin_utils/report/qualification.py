"""The verdict on each instance type, for a `qualify` run."""

from __future__ import annotations

from collections import defaultdict

from ..qualifying.outcome import TypeVerdict, read_outcome
from ..text.formats import ABSENT, counted, nanoseconds
from ..text.printing import table, wrapped
from .fleet import Context, Fleet


def section(fleet: Fleet) -> Context | None:
    outcome = read_outcome(fleet.folder.path)
    return {**outcome, "setting": setting} if outcome else None


def setting(entry: TypeVerdict) -> str:
    return f"clocksource_name={entry['bake']}{' (or auto)' * entry['auto_agrees']}" if entry["bake"] else ABSENT


def terminal_lines(fleet: Fleet) -> list[str]:
    types = _types(fleet)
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


def sentence(fleet: Fleet) -> str | None:
    types = _types(fleet)
    passed = sum(one["verdict"] == "pass" for one in types)
    return f"{passed} of {counted(len(types), 'instance type')} qualified." if types else None


def level(fleet: Fleet) -> str:
    verdicts = {one["verdict"] for one in _types(fleet)}
    return "failed" if "fail" in verdicts else "warning" if "inconclusive" in verdicts else "ok"


def next_step(fleet: Fleet) -> str:
    """Its hosts are thrown away, so the step is for their types."""
    steps: dict[str, list[str]] = defaultdict(list)
    for one in _types(fleet):
        step = {"pass": f"Bake {setting(one)} for", "fail": "Do not adopt"}.get(one["verdict"], "Run qualify again for")
        steps[step].append(one["instance_type"])
    return " ".join(f"{step} {', '.join(names)}." for step, names in steps.items())


def _types(fleet: Fleet) -> list[TypeVerdict]:
    outcome = read_outcome(fleet.folder.path)
    return outcome["types"] if outcome else []
