"""The table with which a run ends."""

from __future__ import annotations

from ..runs.host_file import is_change
from ..text.formats import ABSENT, counted, nanoseconds
from ..text.printing import printable, table
from . import advice, audit, change, comparison, profile, qualification
from .fleet import Fleet
from .source_gaps import is_source
from .verdict import verdict_sentence

MAX_ROWS = 30
MAX_SKIPS = 5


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
    lines += [
        line for topic in (profile, comparison, audit, advice, qualification) for line in topic.terminal_lines(fleet)
    ]
    return "\n".join(["", *lines, "", printable(verdict_sentence(fleet)), *_skips(fleet)])


def _skips(fleet: Fleet) -> list[str]:
    """Whole sources come before single calls."""
    of_source = {
        (row["what"], row["reason"]): is_source(host.record, row["what"])
        for host in fleet.hosts
        for row in host.record["skipped"]
    }
    skips = sorted(of_source, key=lambda skip: not of_source[skip])
    notes = [printable(f"Skipped {what}: {reason}") for what, reason in skips[:MAX_SKIPS]]
    if len(skips) > MAX_SKIPS:
        notes.append(f"... and {counted(len(skips) - MAX_SKIPS, 'more skip')} in the report")
    return notes
