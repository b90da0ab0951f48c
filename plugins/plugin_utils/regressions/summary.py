"""The verdicts in a few lines, for the terminal and the report."""

from __future__ import annotations

from typing import Iterator, Sequence

from ..text.formats import counted
from .causes import causes_of
from .verdicts import Verdicts

_LINES_SHOWN = 15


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
    return f"No regressions in {counted(verdicts['hosts'], 'host')}." if verdicts.get("hosts") else "No regressions."


def terminal_text(verdicts: Verdicts) -> str:
    against = f", and {verdicts['baseline']} as the baseline" if verdicts["baseline"] else ""
    lines = [f"Run {verdicts['run']['id']}, with {counted(verdicts['earlier_runs'], 'earlier run')}{against}"]
    lines += _listed("REGRESSION", [cause["message"] for cause in verdicts["causes"]])
    lines += _listed("noted", [f"{one['message']} {one['reason']}" for one in verdicts["noted"]])
    lines += _listed("inconclusive", [entry["message"] for entry in verdicts["inconclusive"]])
    lines += _listed("acknowledged", [f"{one['message']} ({one['reason']})" for one in verdicts["acknowledged"]])
    lines += _listed("left out", verdicts["left_out"])
    if again := verdicts["measured_again"]:
        lines.append(f"Measured again: {counted(len(again), 'host')}, which cleared {len(verdicts['cleared']):,}.")
    if unused := verdicts["unused_acknowledgements"]:
        lines.append(f"Acknowledgements that match nothing in this run, by line: {', '.join(map(str, unused))}")
    lines.append(headline(verdicts))
    return "\n".join(map(_printable, lines))


def _printable(line: str) -> str:
    return line.translate({ord(letter): " " for letter in line if not letter.isprintable()})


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
