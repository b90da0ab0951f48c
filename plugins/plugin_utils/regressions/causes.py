"""One cause, one entry: regressions that share a recorded change, or that are their group's, are told together."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Sequence

from ..text.formats import counted
from ..text.printing import some
from .verdicts import Cause, Entry, FactChange

# An image brings its kernel with it, and a kernel may lose a clocksource.
_MOST_TELLING = ("image", "kernel", "clocksource", "JVM", "CPU model", "instance type", "libc", "governor")
_Key = tuple[object, ...]


def causes_of(regressions: Sequence[Entry]) -> list[Cause]:
    """Those with the most hosts first."""
    of_group = {_group(entry): entry for entry in reversed(regressions) if entry.get("host") is None}
    together: dict[_Key, list[Entry]] = defaultdict(list)
    for entry in regressions:
        # Noise can misdate one host's slowdown by a run, and it then shows no change.
        whole = of_group.get(_group(entry))
        together[_key(whole if whole and entry.get("host") and not _telling(entry) else entry)].append(entry)
    return sorted(map(_cause, together.values()), key=lambda cause: -cause["count"])


def _group(entry: Entry) -> _Key:
    return entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")


def _telling(entry: Entry) -> FactChange | None:
    changes = {change.get("what"): change for change in entry.get("changes", ())}
    return next((changes[what] for what in _MOST_TELLING if what in changes), None)


def _key(entry: Entry) -> _Key:
    if change := _telling(entry):
        return "change", change.get("what"), change.get("after")
    return ("host", entry["host"]) if entry.get("host") else ("group", *_group(entry))


def _cause(entries: list[Entry]) -> Cause:
    hosts = sorted({name for entry in entries for name in entry.get("hosts") or [entry.get("host") or ""] if name})
    subjects = {entry.get("host") or _group(entry) for entry in entries}
    first = entries[0]
    if len(subjects) == 1 and first.get("host"):
        message = " ".join(entry["message"] for entry in entries)
    else:
        change, ratios = _telling(first), [entry["ratio"] or 0 for entry in entries if entry.get("ratio")]
        shared = f" with the {change.get('what')} {change.get('after')}" if change else ""
        cost = f", at {median(ratios):.2f} times the cost" if ratios and len(subjects) > 1 else ""
        who = f"{counted(len(hosts), 'host')}{shared}{cost} ({some(hosts)}). " if hosts else ""
        message = who + ("For example, " if len(subjects) > 1 else "") + first["message"]
    kinds = sorted({entry["kind"] for entry in entries})
    return {"message": message, "kinds": kinds, "count": len(hosts), "hosts": hosts}
