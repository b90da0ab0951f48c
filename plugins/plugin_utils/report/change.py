"""What a tune or a revert did to each host."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ...module_utils.records.host_file import ChangeRecord
from ..text.formats import ABSENT, counted
from ..text.printing import printable, table
from .fleet import Context, Fleet, Host

MAX_ROWS = 30
# Most in need of attention first: each outcome's words, and the page's CSS class for it.
OUTCOMES = {
    "failed": ("failed", "failed"),
    "unreachable": ("unreachable", "unreachable"),
    "changed": ("changed", "ok"),
    "left_alone": ("left alone", "outlier"),
    "waiting": ("not reached", "warning"),
    "unchanged": ("already as asked", "ok"),
}
BOOTS = {"trial": "trial boot", "plain": "reboot"}


class Row(NamedTuple):
    host: Host
    outcome: str
    change: ChangeRecord

    @property
    def words(self) -> str:
        return OUTCOMES[self.outcome][0]

    @property
    def level(self) -> str:
        return OUTCOMES[self.outcome][1]

    @property
    def drained(self) -> bool:
        return bool(self.change.get("drained"))

    @property
    def boot(self) -> str:
        return BOOTS.get(self.change.get("boot") or "", ABSENT)

    @property
    def soak(self) -> str:
        seconds = self.change.get("soak_seconds")
        return ABSENT if seconds is None else f"{seconds} s"


def section(fleet: Fleet) -> Context:
    rows = _rows(fleet)
    return {"rows": rows, "sentences": sentences(fleet), "level": level(fleet), "step": _next_step(fleet, rows)}


def level(fleet: Fleet) -> str:
    rows = _rows(fleet)
    levels = {row.level for row in rows}
    troubled = fleet.unreadable or any(row.drained for row in rows) or levels & {"failed", "unreachable"}
    return "failed" if troubled else "warning" if "warning" in levels else "ok"


def _next_step(fleet: Fleet, rows: list[Row]) -> str:
    if any(row.drained for row in rows):
        return "Mend the hosts that are still drained, and run the same command again to put them back in service."
    if any(row.level in ("failed", "unreachable", "warning") for row in rows):
        return "Mend what the first notes name, and run the same command again. It goes on where this run stopped."
    if fleet.kind == "tune" and any(row.outcome == "changed" for row in rows):
        return "Bake the same choice into your images, so that replacement hosts have it too."
    return "Nothing needs doing."


def summary(fleet: Fleet) -> str:
    rows = _rows(fleet)
    cells = [
        [
            row.host.name,
            row.words + ", still drained" * row.drained,
            *(
                text or ABSENT
                for text in (row.change.get("before"), row.change.get("after"), row.change.get("persist"))
            ),
        ]
        for row in rows[:MAX_ROWS]
    ]
    lines = table(["HOST", "OUTCOME", "BEFORE", "AFTER", "PERSIST"], cells)
    if len(rows) > MAX_ROWS:
        lines.append(f"... and {counted(len(rows) - MAX_ROWS, 'more host')}")
    return "\n".join(["", *lines, "", printable(" ".join(sentences(fleet)))])


def _rows(fleet: Fleet) -> list[Row]:
    changes = ((host, host.record.get("change", {})) for host in fleet.hosts)
    rows = [Row(host, _outcome(change), change) for host, change in changes]
    order = list(OUTCOMES)
    return sorted(rows, key=lambda row: (not row.drained, order.index(row.outcome), row.host.name))


def _outcome(change: ChangeRecord) -> str:
    """One that this release does not know must not pass for a success."""
    return str(change["outcome"]) if change.get("outcome") in OUTCOMES else "failed"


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
