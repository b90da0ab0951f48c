"""Sorts regressions by cause: those that share a recorded change, or that are their group's, are reported as one."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Sequence

from ..text.formats import counted
from ..text.printing import some
from .verdicts import Cause, FactChange, VerdictEntry

# An image brings its kernel with it, and a kernel may lose a clocksource.
_MOST_TELLING = ("image", "kernel", "clocksource", "JVM", "CPU model", "instance type", "libc", "governor")
_Key = tuple[object, ...]


def causes_of(regressions: Sequence[VerdictEntry]) -> list[Cause]:
    """The causes of these regressions, with the one that has the most hosts first."""
    of_group = {_group(entry): entry for entry in reversed(regressions) if entry.get("host") is None}
    together: dict[_Key, list[VerdictEntry]] = defaultdict(list)
    for entry in regressions:
        # Noise can misdate one host's slowdown by a run, and it then shows no change.
        whole = of_group.get(_group(entry))
        follows_its_group = entry.get("host") and not _telling(entry)
        key = _key(whole) if whole and follows_its_group else _key(entry)
        together[key].append(entry)
    return sorted(map(_cause, together.values()), key=lambda cause: -cause["count"])


def _group(entry: VerdictEntry) -> _Key:
    return entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")


def _telling(entry: VerdictEntry) -> FactChange | None:
    changes = {change.get("what"): change for change in entry.get("changes", ())}
    return next((changes[what] for what in _MOST_TELLING if what in changes), None)


def _key(entry: VerdictEntry) -> _Key:
    if change := _telling(entry):
        return "change", change.get("what"), change.get("after")
    return ("host", entry["host"]) if entry.get("host") else ("group", *_group(entry))


def _cause(entries: list[VerdictEntry]) -> Cause:
    hosts = sorted({name for entry in entries for name in entry.get("hosts") or [entry.get("host") or ""] if name})
    kinds = sorted({entry["kind"] for entry in entries})
    return {"message": _message(entries, hosts), "kinds": kinds, "count": len(hosts), "hosts": hosts}


def _message(entries: list[VerdictEntry], hosts: list[str]) -> str:
    first = entries[0]
    are_several = len({entry.get("host") or _group(entry) for entry in entries}) > 1
    if first.get("host") and not are_several:
        return " ".join(entry["message"] for entry in entries)
    example = f"For example, {first['message']}" if are_several else first["message"]
    if not hosts:
        return example
    who = counted(len(hosts), "host")
    if change := _telling(first):
        who += f" with the {change.get('what')} {change.get('after')}"
    ratios = [entry["ratio"] or 0 for entry in entries if entry.get("ratio")]
    if ratios and are_several:
        who += f", at {median(ratios):.2f} times the cost"
    return f"{who} ({some(hosts)}). {example}"
