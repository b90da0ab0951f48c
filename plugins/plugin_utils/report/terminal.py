"""The table with which a run ends."""

from __future__ import annotations

from ..host_file import is_change
from ..printing import printable, table
from . import advice, audit, change, comparison, profile, qualification
from .fleet import Fleet
from .formats import ABSENT, counted, nanoseconds
from .verdict import verdict_sentence

MAX_ROWS = 30


def summary(fleet: Fleet) -> str:
    if is_change(fleet.run):
        return change.summary(fleet)
    shown = fleet.hosts[:MAX_ROWS]
    rows = [
        [host.name, host.clocksource or ABSENT, nanoseconds(host.cost), host.path or ABSENT, host.verdict]
        for host in shown
    ]
    lines = table(["HOST", "CLOCKSOURCE", "COST", "PATH", "VERDICT"], rows)
    if len(fleet.hosts) > len(shown):
        lines.append(f"... and {counted(len(fleet.hosts) - len(shown), 'more host')}, none worse than these")
    skips = dict.fromkeys((row["what"], row["reason"]) for host in fleet.hosts for row in host.record["skipped"])
    notes = [printable(f"Skipped {what}: {reason}") for what, reason in list(skips)[:5]]
    lines += [
        line for topic in (profile, comparison, audit, advice, qualification) for line in topic.terminal_lines(fleet)
    ]
    return "\n".join(["", *lines, "", printable(verdict_sentence(fleet)), *notes])
