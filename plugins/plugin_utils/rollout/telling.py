"""What a rollout tells the operator: its plan, and how it ended."""

from __future__ import annotations

import difflib
import shlex
from collections import Counter
from typing import Iterator, Sequence

from ...module_utils.records.host_file import ChangeRecord
from ..commands import Invocation, PrintedCommand
from ..report.sections import change
from ..runs.run_folder import RunFolder
from ..runs.todo_lists import list_path
from ..text.formats import counted
from ..text.printing import printable, some, wrapped
from ..text.progress import rough
from .machine import Schedule
from .standing import Rollout, Standing
from .timing import REBOOT_SECONDS

_TURNS_SHOWN = 20
_COMPARE_WARNING = (
    "compare switches each host's clocksource while it measures. A slow source slows the host's real workload "
    "until the original is restored."
)


def announcement(rollout: Rollout, plan: Schedule) -> str:
    """The turns that are about to begin."""
    lines = [] if rollout.terms.is_lasting else [_COMPARE_WARNING]
    lines += ["Turns:", *(f"  {turn.title}: {some(turn.hosts)}" for turn in plan.turns[:_TURNS_SHOWN])]
    if len(plan.turns) > _TURNS_SHOWN:
        lines.append(f"  ... and {counted(len(plan.turns) - _TURNS_SHOWN, 'more turn')}")
    if rollout.terms.is_lasting:
        lines.append(_length(rollout, plan))
    if rollout.stop_request:
        lines.append(f"To stop after the batch in hand: touch {shlex.quote(rollout.stop_request)}")
    return "\n".join(map(printable, lines))


def plan_document(rollout: Rollout, plan: Schedule, standings: Sequence[Standing], command: PrintedCommand) -> str:
    """The whole plan, to attach to a ticket."""
    lines = [f"The plan of a {rollout.terms.goal}, for {counted(len(standings), 'host')}", "", _length(rollout, plan)]
    if any(one.member.reboots for one in standings):
        lines.append(f"That allows {REBOOT_SECONDS} s for a reboot.")
    lines += ["It leaves out the time that your own commands take.", *_labelled("To carry it out", command)]
    if plan.stop:
        lines.append(f"Some hosts get no turn. {plan.stop.cause} {plan.stop.step}")

    lines += ["", "Turns"]
    window_ends, begins = 60 * rollout.terms.window_minutes, _checking_seconds(rollout)
    for turn in plan.turns:
        late = ", past the window" if window_ends and turn.may_reboot and begins + turn.seconds > window_ends else ""
        lines += [f"  {turn.title} (after about {rough(begins)}{late})", *(f"    {name}" for name in turn.hosts)]
        begins += turn.seconds

    in_turns = {name for turn in plan.turns for name in turn.hosts}
    reasons: dict[str, list[str]] = {}
    for one in standings:
        if one.member.name not in in_turns:
            record = one.record()
            reason = f"{change.OUTCOMES[record['outcome']].words}. {record['note'] or ''}"
            reasons.setdefault(reason.strip(), []).append(one.member.name)
    lines += ["", "Other hosts"] if reasons else []
    for reason, names in reasons.items():
        lines += [f"  {reason}", *(f"    {name}" for name in names)]

    hosts_of: dict[tuple[str, ...], list[str]] = {}
    for one in standings:
        if one.member.name in in_turns:
            hosts_of.setdefault(tuple(_diff_lines(one)), []).append(one.member.name)
    for diff, names in hosts_of.items():
        lines += ["", f"Changes on {', '.join(names)}", *(diff or ["None to its source or its files."])]
    return "".join(f"{printable(line.expandtabs())}\n" for line in lines)


def summary(rollout: Rollout, standings: Sequence[Standing], invocation: Invocation, folder: RunFolder | None) -> str:
    """Who was changed, why the run stopped if it did, and the commands that go on or back."""
    records = {one.member.name: one.record() for one in standings}
    is_eventful = any(record["outcome"] not in ("unchanged", "left_alone") for record in records.values())
    lines = change.table_lines(records) if is_eventful else []
    lines += _reasons_to_leave_alone(records)
    counts = Counter(record["outcome"] for record in records.values())
    told = [f"{counts[name]:,} {outcome.words}" for name, outcome in change.OUTCOMES.items() if counts[name]]
    lines.append(f"{', '.join(told)}.")
    if drained := [name for name, record in records.items() if record["drained"]]:
        lines.append(f"STILL DRAINED: {some(drained, change.MAX_ROWS)}")
    if folder:
        lines.append(f"Record: {folder.path}")
    lines += way_on(rollout, standings, invocation)
    reverts_only = all(one.member.goal == "revert" for one in standings if records[one.member.name]["touched"])
    if folder and not reverts_only and list_path(folder, "changed").exists():
        lines += _labelled("To go back", invocation.revert(list_path(folder, "changed")))
    return "\n".join(["", *map(printable, lines)])


def way_on(rollout: Rollout, standings: Sequence[Standing], invocation: Invocation) -> list[str]:
    """One cause and one next step, if hosts remain, and how to write off those that an earlier run left open."""
    lines, stop = [], rollout.stop
    if stop and any(one.status == "waiting" for one in standings):
        lines.append(f"{'Paused' if stop.is_pause else 'Stopped'}: {stop.cause} {stop.step}".strip())
    else:
        lines += [one.story for one in rollout.open_elsewhere]
    if not rollout.terms.check_mode and any(one.status != "ok" for one in standings):
        is_mending = any(one.fails for one in standings)
        lines += _labelled("To go on, once that is mended" if is_mending else "To go on", invocation.again())
    if names := abandoned(rollout, standings):
        lines.append(f"If {some(names)} has left the fleet, or you have put it back in service yourself:")
        lines += _labelled("To write it off and go on", invocation.again(variables={"clocksource_write_off": names}))
    return lines


def abandoned(rollout: Rollout, standings: Sequence[Standing]) -> list[str]:
    """The hosts that an earlier run left open, and that this one could not close."""
    names = [one.name for one in rollout.open_elsewhere if one.is_abandoned and not one.comes_later]
    names += [one.member.name for one in standings if one.member.open and not one.member.had_turn]
    return list(dict.fromkeys(names))


def _labelled(label: str, command: PrintedCommand) -> list[str]:
    return [*filter(None, [command.note]), f"{label}: {command.line}"]


def _checking_seconds(rollout: Rollout) -> float:
    return rollout.pace.check_seconds(len(rollout.hosts)) if rollout.pace else 0


def _length(rollout: Rollout, plan: Schedule) -> str:
    seconds = _checking_seconds(rollout) + sum(turn.seconds for turn in plan.turns)
    text = f"Estimated length: {rough(seconds)}, with the hosts' checks."
    widest = max((len(turn.hosts) for turn in plan.turns), default=0)
    if widest > rollout.terms.forks:
        text += f" With --forks {widest}, no host would wait for another of its batch."
    return text


def _diff_lines(standing: Standing) -> Iterator[str]:
    for diff in standing.outlook.get("diff", ()):
        sides = diff["before"].splitlines(), diff["after"].splitlines()
        yield from difflib.unified_diff(*sides, diff["before_header"], diff["after_header"], lineterm="")


def _reasons_to_leave_alone(records: dict[str, ChangeRecord]) -> list[str]:
    hosts_of: dict[str | None, list[str]] = {}
    for name, record in records.items():
        if record["outcome"] == "left_alone":
            hosts_of.setdefault(record["note"], []).append(name)
    return [line for note, names in hosts_of.items() for line in wrapped(f"Left alone, {some(names)}: {note}")]
