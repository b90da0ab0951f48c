"""What a tune or a revert leaves to read: each host's record, and the table at its end."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from ...module_utils.records.host_file import ChangeRecord
from ..report.change import BOOTS, MAX_ROWS, OUTCOMES
from ..text.formats import ABSENT, counted
from ..text.printing import printable, some, table, wrapped
from .next_command import NextCommands
from .standing import Standing


def change_record(standing: Standing) -> ChangeRecord:
    record = standing.change.copy()
    record["drained"] = standing.mark is not None and standing.mark.drained
    if standing.status != "ok":
        record["note"] = standing.error
        # A canary that an earlier run left on trial may have been finished before the rollout stopped.
        if standing.status != "waiting" or record["outcome"] != "changed":
            record["outcome"] = standing.status
    return record


def summary(standings: Sequence[Standing], goal: str, folder: str, commands: NextCommands) -> str:
    records = {standing.member.name: change_record(standing) for standing in standings}
    drained = [name for name, record in records.items() if record["drained"]]
    held = [one.member.name for one in standings if one.mark and one.mark.state == "held"]
    touched = [one.member.name for one in standings if one.mark or records[one.member.name]["outcome"] == "changed"]
    counts = Counter(record["outcome"] for record in records.values())
    lines = [*_table(records), *_reasons_to_leave_alone(records)]
    lines.append(", ".join(f"{counts[name]:,} {OUTCOMES[name][0]}" for name in OUTCOMES if counts[name]) + ".")
    facts = {
        "STILL DRAINED": some(drained, MAX_ROWS),
        "Held, until a later run has checked them": some(held, MAX_ROWS),
        "Record": folder,
        "To go on, once that is mended": commands.go_on() if any(one.status != "ok" for one in standings) else "",
        "To go back": commands.go_back(touched) if touched and goal == "tune" else "",
    }
    lines += [printable(f"{label}: {text}") for label, text in facts.items() if text]
    return "\n".join(["", *lines])


def _table(records: dict[str, ChangeRecord]) -> list[str]:
    order = list(OUTCOMES)
    shown = [name for name, record in records.items() if record["outcome"] != "unchanged"]
    shown.sort(key=lambda name: (not records[name]["drained"], order.index(records[name]["outcome"])))
    if not shown:
        return []
    header = ["HOST", "OUTCOME", "BEFORE", "AFTER", "SOAK", "BOOT", "FILES EDITED"]
    lines = table(header, [_row(name, records[name]) for name in shown[:MAX_ROWS]])
    if len(shown) > MAX_ROWS:
        lines.append(f"... and {counted(len(shown) - MAX_ROWS, 'more host')}")
    return [*lines, ""]


def _row(name: str, record: ChangeRecord) -> list[str]:
    return [
        name,
        OUTCOMES[record["outcome"]][0] + ", still drained" * record["drained"],
        record["before"] or "unknown",
        record["after"] or "unknown",
        ABSENT if record["soak_seconds"] is None else f"{record['soak_seconds']} s",
        BOOTS.get(record["boot"] or "", ABSENT),
        ", ".join(record["files"]) or ABSENT,
    ]


def _reasons_to_leave_alone(records: dict[str, ChangeRecord]) -> list[str]:
    hosts_of: dict[str | None, list[str]] = {}
    for name, record in records.items():
        if record["outcome"] == "left_alone":
            hosts_of.setdefault(record["note"], []).append(name)
    return [line for note, names in hosts_of.items() for line in wrapped(f"Left alone, {some(names)}: {note}")]
