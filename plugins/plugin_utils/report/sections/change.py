"""What a tune or a revert did to each host."""

from __future__ import annotations

from collections import Counter
from typing import Mapping, NamedTuple

from ....module_utils.records.host_file import ChangeRecord
from ...commands import Invocation
from ...runs.todo_lists import list_path
from ...text.formats import ABSENT, cores, counted
from ...text.printing import and_more, printable, table
from ..fleet import Context, FleetView, HostView


class OutcomeLabel(NamedTuple):
    words: str
    # The page's CSS class.
    level: str


MAX_ROWS = 30
# Most in need of attention first.
OUTCOMES = {
    "failed": OutcomeLabel("failed", "failed"),
    "unreachable": OutcomeLabel("unreachable", "unreachable"),
    "changed": OutcomeLabel("changed", "ok"),
    "left_alone": OutcomeLabel("left alone", "outlier"),
    "waiting": OutcomeLabel("remaining", "warning"),
    "unchanged": OutcomeLabel("already as asked", "ok"),
}
_BOOTS = {"trial": "trial boot", "plain": "reboot"}


class ChangeRow(NamedTuple):
    name: str
    change: ChangeRecord

    @property
    def outcome(self) -> str:
        """The stored outcome. One that this release does not know counts as a failure."""
        return str(self.change["outcome"]) if self.change.get("outcome") in OUTCOMES else "failed"

    @property
    def label(self) -> OutcomeLabel:
        return OUTCOMES[self.outcome]

    @property
    def drained(self) -> bool:
        return bool(self.change.get("drained"))

    @property
    def touched(self) -> bool:
        return self.change.get("touched", self.outcome == "changed" or self.drained)

    @property
    def remains(self) -> bool:
        return self.change.get("remaining", self.outcome == "waiting")

    @property
    def boot(self) -> str:
        return _BOOTS.get(self.change.get("boot") or "", ABSENT)

    @property
    def costs(self) -> str:
        before, after = self.change.get("cost_before_ns"), self.change.get("cost_after_ns")
        return ABSENT if before is None or after is None else f"{before:,.0f} to {after:,.0f} ns"

    @property
    def soak(self) -> str:
        seconds = self.change.get("soak_seconds")
        return ABSENT if seconds is None else f"{seconds} s"


def section(fleet: FleetView) -> Context:
    rows = _rows(fleet)
    way_back = None
    if fleet.kind == "tune" and any(row.touched for row in rows):
        way_back = Invocation.of_run(fleet.folder).revert(list_path(fleet.folder, "changed"))
    step = _next_step(fleet, rows)
    return {"rows": rows, "sentences": sentences(fleet), "level": level(fleet), "step": step, "way_back": way_back}


def touched_hosts(fleet: FleetView) -> list[str]:
    return [host.name for host in fleet.hosts if _row(host).touched]


def remaining_hosts(fleet: FleetView) -> list[str]:
    return [host.name for host in fleet.hosts if host.todo == "remaining" or _row(host).remains]


def level(fleet: FleetView) -> str:
    rows = _rows(fleet)
    if fleet.unreadable or any(row.drained or row.outcome in ("failed", "unreachable") for row in rows):
        return "failed"
    if any(row.remains or row.change.get("sick") for row in rows):
        return "warning"
    return "unjudged" if any(row.outcome == "left_alone" for row in rows) else "ok"


def summary(fleet: FleetView) -> str:
    changes = {row.name: row.change for row in _rows(fleet)}
    return "\n".join(["", *table_lines(changes), printable(" ".join(sentences(fleet)))])


def table_lines(changes: Mapping[str, ChangeRecord]) -> list[str]:
    """The terminal's table of the hosts that were not already as asked, and an empty line."""
    rows = _in_order(
        [ChangeRow(name, change) for name, change in changes.items() if change.get("outcome") != "unchanged"]
    )
    if not rows:
        return []
    header = ["HOST", "OUTCOME", "BEFORE", "AFTER", "A CALL", "SOAK", "BOOT", "FILES EDITED"]
    return [*table(header, [_cells(row) for row in rows[:MAX_ROWS]]), *and_more(len(rows) - MAX_ROWS, "host"), ""]


def _cells(row: ChangeRow) -> list[str]:
    outcome = f"{row.label.words}, still drained" if row.drained else row.label.words
    return [
        row.name,
        outcome,
        row.change.get("before") or "unknown",
        row.change.get("after") or "unknown",
        row.costs,
        row.soak,
        row.boot,
        ", ".join(row.change.get("files") or ()) or ABSENT,
    ]


def _next_step(fleet: FleetView, rows: list[ChangeRow]) -> str:
    if any(row.drained for row in rows):
        return "Mend the hosts that are still drained, and run the same command again to put them back in service."
    if any(row.outcome in ("failed", "unreachable") for row in rows):
        return "Mend what the first notes name, and run the same command again. It goes on where this run stopped."
    if any(row.remains for row in rows):
        return "See the notes for why hosts remain, and run the same command again. It goes on where this run stopped."
    if any(row.change.get("sick") for row in rows):
        return "Look into the hosts that fail their health command."
    if fleet.unreadable:
        return "Restore or remove the files that could not be read."
    if any(row.outcome == "left_alone" for row in rows):
        return "See the notes for why hosts were left alone."
    if fleet.kind == "tune" and any(row.outcome == "changed" for row in rows):
        return "Bake the same choice into your images, so that replacement hosts have it too."
    return "Every host is as asked. An audit says whether anything else needs doing."


def _row(host: HostView) -> ChangeRow:
    return ChangeRow(host.name, host.record.get("change", {}))


def _rows(fleet: FleetView) -> list[ChangeRow]:
    return _in_order([_row(host) for host in fleet.hosts])


def _in_order(rows: list[ChangeRow]) -> list[ChangeRow]:
    order = list(OUTCOMES)
    return sorted(rows, key=lambda row: (not row.drained, order.index(row.outcome), row.name))


def sentences(fleet: FleetView) -> list[str]:
    rows = _rows(fleet)
    counts = Counter(row.outcome for row in rows)
    said = [f"{counts.pop('changed', 0):,} of {counted(len(rows), 'host')} changed."]
    if drained := sum(row.drained for row in rows):
        said.append(f"{counted(drained, 'host')} still drained.")
    said += [f"{counts[name]:,} {words}." for name, (words, _level) in OUTCOMES.items() if counts[name]]
    if fleet.unreadable:
        said.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    if won := gain_sentence(fleet):
        said.append(won)
    return said


def gain_sentence(fleet: FleetView) -> str:
    """Empty unless a changed host had a census."""
    won = [row.change["cores_won"] for row in _rows(fleet) if "cores_won" in row.change]
    if not won:
        return ""
    return f"That won about {cores(sum(won))} cores, on the {counted(len(won), 'host')} that had a census."
