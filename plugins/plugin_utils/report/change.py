"""What a tune or a revert did to each host."""

from __future__ import annotations

from collections import Counter
from typing import Mapping, NamedTuple

from ...module_utils.records.host_file import ChangeRecord
from ..commands import Invocation
from ..runs.todo_lists import list_path
from ..text.formats import ABSENT, counted
from ..text.printing import printable, table
from .fleet import Context, Fleet


class Outcome(NamedTuple):
    words: str
    # The page's CSS class.
    level: str


MAX_ROWS = 30
# Most in need of attention first.
OUTCOMES = {
    "failed": Outcome("failed", "failed"),
    "unreachable": Outcome("unreachable", "unreachable"),
    "changed": Outcome("changed", "ok"),
    "left_alone": Outcome("left alone", "outlier"),
    "waiting": Outcome("remaining", "warning"),
    "unchanged": Outcome("already as asked", "ok"),
}
_BOOTS = {"trial": "trial boot", "plain": "reboot"}


class Row(NamedTuple):
    name: str
    change: ChangeRecord

    @property
    def outcome(self) -> str:
        """One that this release does not know must not pass for a success."""
        return str(self.change["outcome"]) if self.change.get("outcome") in OUTCOMES else "failed"

    @property
    def words(self) -> str:
        return OUTCOMES[self.outcome].words

    @property
    def level(self) -> str:
        return OUTCOMES[self.outcome].level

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
    def soak(self) -> str:
        seconds = self.change.get("soak_seconds")
        return ABSENT if seconds is None else f"{seconds} s"


def section(fleet: Fleet) -> Context:
    rows = _rows(fleet)
    way_back = None
    if fleet.kind == "tune" and any(row.touched for row in rows):
        way_back = Invocation.of_run(fleet.folder).revert(list_path(fleet.folder, "changed"))
    step = _next_step(fleet, rows)
    return {"rows": rows, "sentences": sentences(fleet), "level": level(fleet), "step": step, "way_back": way_back}


def lists(fleet: Fleet) -> dict[str, list[str]]:
    """The to-do lists that a rollout adds."""
    rows = [Row(host.name, host.record["change"]) for host in fleet.hosts if "change" in host.record]
    return {
        "changed": [row.name for row in rows if row.touched],
        "remaining": [row.name for row in rows if row.remains],
    }


def level(fleet: Fleet) -> str:
    rows = _rows(fleet)
    if fleet.unreadable or any(row.drained or row.level in ("failed", "unreachable") for row in rows):
        return "failed"
    return "warning" if any(row.remains or row.change.get("sick") for row in rows) else "ok"


def summary(fleet: Fleet) -> str:
    changes = {row.name: row.change for row in _rows(fleet)}
    return "\n".join(["", *table_lines(changes), printable(" ".join(sentences(fleet)))])


def table_lines(changes: Mapping[str, ChangeRecord]) -> list[str]:
    """For the terminal: the hosts that were not already as asked, and an empty line."""
    rows = _in_order([Row(name, change) for name, change in changes.items() if change.get("outcome") != "unchanged"])
    if not rows:
        return []
    header = ["HOST", "OUTCOME", "BEFORE", "AFTER", "SOAK", "BOOT", "FILES EDITED"]
    lines = table(header, [_cells(row) for row in rows[:MAX_ROWS]])
    if len(rows) > MAX_ROWS:
        lines.append(f"... and {counted(len(rows) - MAX_ROWS, 'more host')}")
    return [*lines, ""]


def _cells(row: Row) -> list[str]:
    return [
        row.name,
        f"{row.words}, still drained" if row.drained else row.words,
        row.change.get("before") or "unknown",
        row.change.get("after") or "unknown",
        row.soak,
        row.boot,
        ", ".join(row.change.get("files") or ()) or ABSENT,
    ]


def _next_step(fleet: Fleet, rows: list[Row]) -> str:
    if any(row.drained for row in rows):
        return "Mend the hosts that are still drained, and run the same command again to put them back in service."
    if any(row.level in ("failed", "unreachable") for row in rows):
        return "Mend what the first notes name, and run the same command again. It goes on where this run stopped."
    if any(row.remains for row in rows):
        return "See the notes for why hosts remain, and run the same command again. It goes on where this run stopped."
    if any(row.change.get("sick") for row in rows):
        return "Look into the hosts that fail their health command."
    if fleet.kind == "tune" and any(row.outcome == "changed" for row in rows):
        return "Bake the same choice into your images, so that replacement hosts have it too."
    return "Nothing needs doing."


def _rows(fleet: Fleet) -> list[Row]:
    return _in_order([Row(host.name, host.record.get("change", {})) for host in fleet.hosts])


def _in_order(rows: list[Row]) -> list[Row]:
    order = list(OUTCOMES)
    return sorted(rows, key=lambda row: (not row.drained, order.index(row.outcome), row.name))


def sentences(fleet: Fleet) -> list[str]:
    rows = _rows(fleet)
    counts = Counter(row.outcome for row in rows)
    said = [f"{counts.pop('changed', 0):,} of {counted(len(rows), 'host')} changed."]
    if drained := sum(row.drained for row in rows):
        said.append(f"{counted(drained, 'host')} still drained.")
    said += [f"{counts[name]:,} {words}." for name, (words, _level) in OUTCOMES.items() if counts[name]]
    if fleet.unreadable:
        said.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    return said
