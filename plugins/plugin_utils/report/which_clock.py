"""The cheapest clock for each need. Hosts of a group that get the same advice share a table."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Mapping, Sequence

from ...module_utils.records.measurement import Measurement
from ..runs.clock_choice import Choice, candidates, choose, step_of
from ..runs.clocks import ADVISED
from ..text import formats
from .fleet import Context, Fleet, Group, Host
from .runtimes import figures_of, runtime_of, thread_rows, typical

MAX_GROUPS = 40
MAX_TABLES_PER_GROUP = 12

Rows = Mapping[str, Sequence[Measurement]]


@dataclass
class _Alike:
    hosts: list[Host] = field(default_factory=list)
    rows: dict[str, list[Measurement]] = field(default_factory=lambda: defaultdict(list))


def section(fleet: Fleet) -> Context | None:
    groups = [(group, tables) for group in fleet.groups for tables in [_alike(group)] if tables]
    if not groups:
        return None
    shown = [
        (group, [_table(*advice, alike) for advice, alike in tables[:MAX_TABLES_PER_GROUP]])
        for group, tables in groups[:MAX_GROUPS]
    ]
    return {
        "groups": shown,
        "left_out": sum(len(tables) for _group, tables in groups) - sum(len(t) for _group, t in shown),
    }


def _alike(group: Group) -> list[tuple[tuple[str, tuple[Choice, ...]], _Alike]]:
    found: dict[tuple[str, tuple[Choice, ...]], _Alike] = defaultdict(_Alike)
    for host in group.studied:
        for rows in candidates(thread_rows(host)).values():
            alike = found[runtime_of(rows[0]), choose(rows)]
            alike.hosts.append(host)
            for row in rows:
                alike.rows[row["benchmark"]].append(row)
    # Where there are too many tables, those for the fewest hosts are left out.
    return sorted(found.items(), key=lambda item: (-len(item[1].hosts), item[0][0]))


def _table(runtime: str, choices: Sequence[Choice], alike: _Alike) -> Context:
    lines = [
        {
            "purpose": purpose,
            "resolutions": [choice.resolution for choice in same],
            "cheapest": _call(cheapest, alike.rows),
            "plain": _call(plain, alike.rows) if plain != cheapest else None,
        }
        for (purpose, cheapest, plain), same in groupby(choices, lambda c: (c.purpose, c.cheapest, c.plain))
    ]
    instants = alike.rows.get("instant_now", [])
    precision = {name: typical(instants, "precision", name) for name in ("samples", "finer_than_ms", "finer_than_us")}
    weak = any(row.get("weak") for rows in alike.rows.values() for row in rows)
    return {"weak": weak, "runtime": runtime, "hosts": alike.hosts, "lines": lines, "precision": precision}


def _call(benchmark: str | None, rows: Rows) -> Context | None:
    if benchmark is None:
        return None
    clock, measured = ADVISED[benchmark], rows[benchmark]
    worst = max(figures_of(measured, "cache", "stale_worst_ns"), default=None)
    gives_up = [
        clock.gives_up,
        f"Was stale by up to {formats.duration(worst)}." if worst is not None else "",
        f"Needs {clock.needs}." if clock.needs else "",
        "Enters the kernel." if any(row.get("path") == "syscall" for row in measured) else "",
    ]
    return {
        "benchmark": benchmark,
        "call": clock.call,
        "cost": typical(measured, "ns_per_call", "median"),
        "step": max(map(step_of, measured)),
        "gives_up": " ".join(filter(None, gives_up)),
    }
