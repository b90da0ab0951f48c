"""The verdicts in a few lines. Regressions that share a recorded change, or a group, are told as one cause."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Iterator, Sequence

from ..text.formats import counted
from ..text.printing import printable, some
from .verdicts import Cause, FactChange, VerdictEntry, Verdicts

_LINES_SHOWN = 15
# An image brings its kernel with it, and a kernel may lose a clocksource.
_MOST_TELLING = (
    "image",
    "kernel",
    "clocksource",
    "JVM",
    "CPU model",
    "instance type",
    "libc",
    "governor",
    "mitigations",
    "microcode",
    "audit rules",
)
_Key = tuple[object, ...]


def headline(verdicts: Verdicts) -> str:
    regressions = verdicts["regressions"]
    if regressions:
        causes = causes_of(regressions)
        hosts = {name for cause in causes for name in cause["hosts"]}
        groups = {entry.get("group") for entry in regressions if entry.get("host") is None}
        where = [counted(len(names), noun) for names, noun in ((groups, "group"), (hosts, "host")) if names]
        return f"{counted(len(causes), 'regression')} in {' and '.join(where)}."
    if late := verdicts.get("unjudged"):
        verb = "is" if len(late) == 1 else "are"
        return f"{counted(len(late), 'host')} {verb} not judged yet."
    if verdicts["verdict"] == "inconclusive":
        return "No regression was found, but the check is inconclusive."
    among = f" in {counted(verdicts['hosts'], 'host')}" if verdicts.get("hosts") else ""
    if absent := verdicts.get("absent"):
        return f"No regressions{among}. Not judged: {counted(len(absent), 'unreachable host')}."
    return f"No regressions{among}."


def terminal_text(verdicts: Verdicts) -> str:
    against = f", and {verdicts['baseline']} as the baseline" if verdicts["baseline"] else ""
    lines = [f"Run {verdicts['run']['id']}, with {counted(verdicts['earlier_runs'], 'earlier run')}{against}"]
    lines += _listed("REGRESSION", [cause["message"] for cause in verdicts["causes"]])
    lines += _listed("noted", [f"{one['message']} {one['reason']}" for one in verdicts["noted"]])
    lines += _listed("suspect", [one["message"] for one in verdicts["inconclusive"] if one["kind"] == "suspect"])
    lines += _listed("inconclusive", [one["message"] for one in verdicts["inconclusive"] if one["kind"] != "suspect"])
    lines += _listed("acknowledged", [f"{one['message']} ({one['reason']})" for one in verdicts["acknowledged"]])
    lines += _listed("left out", verdicts["left_out"])
    if again := verdicts["measured_again"]:
        lines.append(f"Measured again: {counted(len(again), 'host')}, which cleared {len(verdicts['cleared']):,}.")
    if unused := verdicts["unused_acknowledgements"]:
        lines.append(f"Acknowledgements that match nothing in this run, by line: {', '.join(map(str, unused))}")
    lines.append(headline(verdicts))
    return "\n".join(map(printable, lines))


def failure(verdicts: Verdicts) -> str | None:
    """Why a pipeline should stop, if it should."""
    reasons = verdicts["unreadable"][:_LINES_SHOWN]
    if verdicts["regressions"]:
        reasons.insert(0, f"{headline(verdicts)} To accept one, list it in a timer_results_acknowledgements file.")
    elif verdicts["strict"] and verdicts["inconclusive"]:
        reasons.insert(0, f"Inconclusive, which timer_results_strict fails. {verdicts['inconclusive'][0]['message']}")
    return " ".join(reasons) or None


def _listed(label: str, messages: Sequence[str]) -> Iterator[str]:
    yield from (f"  {label:<12}  {message}" for message in messages[:_LINES_SHOWN])
    if len(messages) > _LINES_SHOWN:
        yield f"  {label:<12}  and {len(messages) - _LINES_SHOWN:,} more in regressions.json"


def causes_of(regressions: Sequence[VerdictEntry]) -> list[Cause]:
    """The causes of these regressions, with the one that has the most hosts first."""
    of_costs = [entry for entry in regressions if "service" not in entry]
    of_group = {_group(entry): entry for entry in reversed(of_costs) if entry.get("host") is None}
    together: dict[_Key, list[VerdictEntry]] = defaultdict(list)
    for entry in regressions:
        # Noise can misdate one host's slowdown, which then shows no change, or that to an earlier image.
        whole, change = of_group.get(_group(entry)), _telling(entry)
        if whole and "service" not in entry and (change is None or (change.get("what") == "image" and _telling(whole))):
            together[_key(whole)].append(entry)
        else:
            together[_key(entry)].append(entry)
    return sorted(map(_cause, together.values()), key=lambda cause: -cause["count"])


def _group(entry: VerdictEntry) -> _Key:
    return entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")


def _telling(entry: VerdictEntry) -> FactChange | None:
    changes = {change.get("what"): change for change in entry.get("changes", ())}
    return next((changes[what] for what in _MOST_TELLING if what in changes), None)


def _key(entry: VerdictEntry) -> _Key:
    if "service" in entry:
        return "service", entry.get("group")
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
        # An image may have been replaced since, and its slowdown kept.
        is_gone = change.get("what") == "image" and any(one.get("image") != change.get("after") for one in entries)
        who += f" {'since' if is_gone else 'with'} the {change.get('what')} {change.get('after')}"
    ratios = [entry["ratio"] or 0 for entry in entries if entry.get("ratio")]
    if ratios and are_several:
        who += f", at {median(ratios):.2f} times the cost"
    return f"{who} ({some(hosts)}). {example}"
