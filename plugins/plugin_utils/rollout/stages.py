"""The stages of a rollout, in their order. Ansible runs each in a worker of its own; tests call them directly.

survey (each host), gather, then plan and take_turn (each host that is due) until a plan is empty, and conclude
"""

from __future__ import annotations

import os
import time
from typing import Callable, Mapping, Protocol, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import ProcessDied, SickBeforehand
from ..text.printing import some
from . import machine
from .host_change import HostChange
from .ledger import LedgerEntry, left
from .machine import Member, Schedule, Stop, Turn
from .settings import Settings
from .standing import NO_RESULT, Board, Rollout, Standing, Start
from .survey import Survey
from .timing import BASELINE_SECONDS, Pace, Work
from .visit import Host, Vanished, Visit

_LOST = "It had failed earlier in this play, so the role did not run there."
_ASKED_TO_STOP = Stop("The run was asked to stop.", is_pause=True)


class Onlooker(Protocol):
    """Hears of a turn as it goes."""

    def turn_begins(self, turn: Turn) -> None: ...

    def record(self, standing: Standing) -> None: ...


def survey(board: Board, host: Host, settings: Callable[[], Settings]) -> Standing:
    # Until its settings are known, so is neither its health nor its failure domain.
    standing = Standing(Member(host.name, unwell=True))
    board.post(standing)
    try:
        own = settings()
        standing.member.unwell = False
        Survey(board, host, own, standing).run()
    except Vanished as error:
        _note_absence(standing, error)
    except FleetclockError as error:
        standing.status, standing.error = "failed", str(error)
    board.post(standing)
    return standing


def note_crash(board: Board, name: str, error: str) -> None:
    """For a host whose task failed before it could say why itself."""
    standing = board.standing(name) or Standing(Member(name, unwell=True))
    if standing.status == "waiting":
        _assume_the_worst(standing)
    standing.status, standing.error = "failed", error
    board.post(standing)


def gather(board: Board, batch: Sequence[str], lost: Sequence[str], *, cpus: int) -> list[str]:
    """Takes in the checks of a batch, and what the ledger says of its fleet. Returns warnings."""
    rollout = board.rollout.require()
    known = set(rollout.hosts)
    for name in set(lost) - known:
        board.post(Standing(Member(name, absent=True), "unreachable", _LOST))
    newcomers = board.standings([name for name in (*batch, *lost) if name not in known])
    rollout.hosts += [one.member.name for one in newcomers]
    standings = board.standings(rollout.hosts)
    machines = {one.who.name: one.who.machine for one in standings if one.who and one.who.machine}
    rollout.fleet = rollout.fleet._replace(machines=machines)
    costs = [one.check_cost for one in standings if one.check_cost]
    rollout.pace = Pace.of(costs, forks=rollout.terms.forks, cpus=cpus)

    by_name = {one.member.name: one for one in standings}
    warnings = _write_off(rollout, by_name)
    _find_open_hosts(rollout, by_name)
    _keep_one_name_for_each_machine(standings)
    doubted = [one.member.kind for one in standings if one.member.due and one.member.goal == "revert"]
    if doubted and not rollout.terms.check_mode:
        rollout.ledger.disprove(doubted)
    for one in standings:
        board.post(one)
    board.rollout.put(rollout)
    return warnings


def plan(board: Board) -> Schedule:
    """Plans the turns that are still to be taken."""
    rollout = board.rollout.require()
    standings = {one.member.name: one for one in board.standings(rollout.hosts)}
    stopped = board.pause.get() or _unknown_source(list(standings.values()))
    if rollout.first_turn < rollout.next_turn and board.start(rollout.first_turn).get() is None:
        stopped = Stop(f"Ansible did not run the turn of {some(board.turn(rollout.first_turn).require().hosts)}.")
    planned = machine.plan(
        [one.member for one in standings.values()],
        rollout.terms,
        open_elsewhere=rollout.open_elsewhere,
        proved=rollout.ledger.proofs(),
        stopped=stopped,
        first_number=rollout.next_turn,
        more_hosts_follow=bool(rollout.later_hosts),
    )
    turns = [turn._replace(seconds=_estimate(rollout, turn, standings)) for turn in planned.turns]
    for turn in turns:
        board.turn(turn.number).put(turn)
    rollout.first_turn, rollout.next_turn = rollout.next_turn, rollout.next_turn + len(turns)
    rollout.stop = planned.stop or rollout.stop
    board.rollout.put(rollout)
    return Schedule(turns, planned.stop)


def take_turn(
    board: Board, host: Host, settings: Callable[[], Settings], number: int, onlooker: Onlooker
) -> Standing | None:
    """None if the turn is not this host's, or does not take place."""
    turn, standing = board.turn(number).require(), board.standing(host.name)
    if standing is None or host.name not in turn.hosts:
        return None
    passed = {one.member.name: one.passed for one in board.standings(list(turn.after))}
    if not machine.admits(turn, passed.__getitem__):
        return None
    rollout = board.rollout.require()
    start = board.start(number).get() or _start(board, rollout, turn, host.name)
    if start.pause:
        return None
    if start.host == host.name:
        onlooker.turn_begins(turn)
    if turn.role == "hold" and not _sit_out_hold(board, rollout, turn, host):
        return None
    try:
        if turn.role != "hold":
            host.login_uid()
    except Vanished as error:
        _note_absence(standing, error)
    else:
        _work(board, rollout, turn, host, settings(), standing, onlooker)
    if standing.status in ("ok", "waiting") or machine.plan_survives(turn, standing.member):
        standing.passed = number
    board.post(standing)
    onlooker.record(standing)
    return standing


def conclude(board: Board, batch: Sequence[str]) -> list[Standing]:
    """Says which hosts the play is to fail. Returns the standings of all hosts so far."""
    rollout = board.rollout.require()
    standings, stop = board.standings(rollout.hosts), rollout.stop
    absence_is_allowed = machine.absence_is_allowed([one.member for one in standings], rollout.terms)
    still_open = {one.name for one in rollout.open_elsewhere}
    in_batch = set(batch)
    waiting = [one for one in standings if one.status == "waiting" and one.member.name in in_batch]
    for one in standings:
        member = one.member
        tolerated = member.absent and absence_is_allowed and not (member.open or member.name in still_open)
        one.fails |= one.status in ("failed", "unreachable") and not tolerated
    for one in waiting:
        one.error = stop.cause if stop else None
        # A later batch of the play cannot give it a turn.
        one.member.due = one.member.held = False
    # A stop must not pass unseen, and one failure is enough for that. A comparison has no next window.
    is_excused = stop.is_pause and rollout.terms.is_lasting if stop else rollout.terms.check_mode
    if waiting and not is_excused and not any(one.fails for one in standings):
        waiting[0].fails = True
    for one in standings:
        board.post(one)
    return standings


def _note_absence(standing: Standing, error: Vanished) -> None:
    member = standing.member
    member.due = member.held = member.unwell = False
    member.absent = True
    standing.status, standing.error = "unreachable", str(error)


def _write_off(rollout: Rollout, standings: Mapping[str, Standing]) -> list[str]:
    """Drops the entries of the hosts that the operator has named, unless their own checks have."""
    ledger, warnings = rollout.ledger, []
    for name in rollout.terms.written_off:
        standing = standings.get(name)
        story = "It is written off, and no run will undrain or check it."
        if standing and standing.member.absent:
            standing.member.absent, standing.status, standing.error = False, "ok", None
            standing.change.update({"outcome": "left_alone", "note": "It is out of reach, and was written off."})
        entries = [entry for entry in ledger.entries() if entry.who.name == name and ledger.is_ours(entry)]
        for entry in entries:
            other_run = ledger.in_other_hands(entry)
            story = other_run or f"{left(name, entry.mark)}. {story}"
            if not (other_run or rollout.terms.check_mode):
                ledger.remove(entry.path)
        if not (entries or standing):
            story = "The ledger has nothing open for it."
        warnings.append(f"clocksource_write_off names {name}. {story}")
    return warnings


def _find_open_hosts(rollout: Rollout, standings: Mapping[str, Standing]) -> None:
    """Those that the ledger has, and that this run could not see to."""
    in_hand = {one.entry for one in standings.values()}

    def is_seen_to(entry: LedgerEntry) -> bool:
        written_off = rollout.terms.check_mode and entry.who.name in rollout.terms.written_off
        return entry.run == rollout.id or str(entry.path) in in_hand or written_off

    later = set(rollout.later_hosts)
    rollout.open_elsewhere = [
        one._replace(comes_later=one.is_abandoned and one.name in later)
        for one in rollout.ledger.open_hosts(is_seen_to)
    ]
    for one in rollout.open_elsewhere:
        standing = standings.get(one.name)
        if standing and standing.member.absent:
            standing.error = f"{standing.error} {one.story}"
            standing.change["drained"] = one.drained


def _keep_one_name_for_each_machine(standings: Sequence[Standing]) -> None:
    names_of: dict[str, list[Standing]] = {}
    for one in standings:
        if one.kernel:
            names_of.setdefault(one.kernel, []).append(one)
    for alike in names_of.values():
        # The name under which it has been changed or mended, or else the first that was examined.
        kept, *others = sorted(alike, key=lambda one: (not one.member.had_turn, one.mark is None, not one.outlook))
        is_due = any(one.member.due for one in alike)
        if is_due and any(one.settings_digest != kept.settings_digest for one in others):
            names = some([one.member.name for one in alike])
            for one in alike:
                one.member.due, one.status = False, "failed"
                one.error = f"{names} are one machine, with different settings. Leave all but one out with --limit."
            continue
        for one in others:
            one.member, one.status, one.error = Member(one.member.name), "ok", None
            one.change.update({"outcome": "left_alone", "note": f"It is the same machine as {kept.member.name}."})


def _unknown_source(standings: Sequence[Standing]) -> Stop | None:
    """A mixed fleet may lack a source here and there; a named one that no host can measure is a mistake."""
    refusals = [one.outlook.get("refused", {}) for one in standings if one.outlook]
    for name, reason in refusals[0].items() if refusals else ():
        if all(name in others for others in refusals):
            return Stop(reason, "Correct clocksource_compare.")
    return None


def _estimate(rollout: Rollout, turn: Turn, standings: Mapping[str, Standing]) -> float:
    hosts = [standings[name] for name in turn.hosts]
    pace = rollout.pace or Pace(0, 0, 1)
    if turn.role == "hold":
        return _hold_left(turn, hosts) + pace.check_seconds(len(hosts))
    work = [Work(one.member.goal, one.soak_seconds, one.member.reboots and turn.may_reboot) for one in hosts]
    # In a small fleet, the first host's check was only a moment ago.
    timing = min(work[0].soak_seconds / 2, BASELINE_SECONDS) if turn.number == 1 and work[0].goal == "tune" else 0
    return pace.turn_seconds(work) + max(timing - pace.check_seconds(len(standings) - 1), 0)


def _hold_left(turn: Turn, canaries: Sequence[Standing]) -> float:
    """All canaries wait for one moment, however few of them Ansible runs at a time."""
    now = time.time()
    began = max((one.mark and one.mark.held_since) or now for one in canaries)
    return max(min(began, now) + turn.hold_seconds - now, 0)


def _start(board: Board, rollout: Rollout, turn: Turn, host: str) -> Start:
    """The first worker of a turn decides for all whether it begins."""
    pause = board.pause.get()
    if _is_asked_to_stop(rollout):
        pause = _ASKED_TO_STOP
    elif rollout.terms.window_minutes and turn.may_reboot:
        pause = pause or _end_of_window(board, rollout, turn)
    start = board.start(turn.number).agree(Start(time.monotonic(), host, pause))
    if start.pause:
        board.pause.agree(start.pause)
    return start


def _end_of_window(board: Board, rollout: Rollout, turn: Turn) -> Stop | None:
    """A turn begins only if it should end in time, even if it is as late as the one before it was."""
    now, needed, earlier = time.monotonic(), turn.seconds, board.start(turn.number - 1).get()
    if earlier and turn.role != "hold":
        needed *= max((now - earlier.time) / max(board.turn(turn.number - 1).require().seconds, 1), 1)
    minutes = rollout.terms.window_minutes
    if now + needed <= rollout.began + 60 * minutes:
        return None
    return Stop(f"The next turn would not have ended within clocksource_window_minutes ({minutes:g}).", is_pause=True)


def _is_asked_to_stop(rollout: Rollout) -> bool:
    return rollout.stop_request is not None and os.path.exists(rollout.stop_request)


def _sit_out_hold(board: Board, rollout: Rollout, turn: Turn, host: Host) -> bool:
    """False if the operator has asked to stop meanwhile."""
    held = [one for one in board.standings(turn.hosts) if one.member.held]
    # A canary that is through has waited for us too.
    seconds = _hold_left(turn, held) if len(held) == len(turn.hosts) else 0
    if host.wait(seconds, "holding", unless=lambda: _is_asked_to_stop(rollout)):
        return True
    board.pause.agree(_ASKED_TO_STOP)
    return False


def _assume_the_worst(standing: Standing) -> None:
    """What stands if the worker, or the whole run, is killed in a host's turn."""
    member = standing.member
    member.due = member.held = False
    member.harmed = member.open = member.had_turn = True
    standing.status, standing.error = "failed", NO_RESULT


def _work(
    board: Board, rollout: Rollout, turn: Turn, host: Host, settings: Settings, standing: Standing, onlooker: Onlooker
) -> None:
    member, record, held_since = standing.member, standing.change, standing.mark and standing.mark.held_since
    had_turn, was_touched = member.had_turn, record.get("touched", False)
    _assume_the_worst(standing)
    record["touched"] = was_touched or turn.role != "hold"
    board.post(standing)
    onlooker.record(standing)

    ledger = None if member.disposable else rollout.ledger
    if standing.who is None:
        raise AssertionError("Only a host that has answered gets a turn.")
    visit = Visit(host, standing.who, ledger, standing.mark, needs_ledger=member.goal != "revert")
    try:
        _change(HostChange(visit, settings, standing), turn, member)
    except SickBeforehand as error:
        member.unwell, member.harmed, member.had_turn = True, standing.outlook["before"]["tuned"], had_turn
        standing.error, record["sick"] = str(error), True
    except FleetclockError as error:
        member.lost_a_process = isinstance(error, ProcessDied)
        standing.status = "unreachable" if isinstance(error, Vanished) else "failed"
        standing.error = str(error)
        rollout.ledger.disprove([member.kind])
    else:
        _note_success(rollout, turn, standing, visit, held_since)
        member.had_turn = had_turn or turn.role != "hold"
    mark = standing.mark = visit.mark
    member.open, member.drained = mark is not None and not mark.is_settled, mark is not None and mark.drained
    record["touched"] = was_touched or (turn.role != "hold" and mark is not None)


def _change(change: HostChange, turn: Turn, member: Member) -> None:
    is_canary = turn.hold_seconds > 0
    if turn.role == "hold":
        change.recheck()
    elif member.goal == "revert":
        change.revert(canary=is_canary, may_reboot=turn.may_reboot)
    else:
        getattr(change, member.goal)(canary=is_canary)


def _note_success(rollout: Rollout, turn: Turn, standing: Standing, visit: Visit, held_since: float | None) -> None:
    member, state = standing.member, visit.mark and visit.mark.state
    member.harmed = member.unwell = False
    member.held, member.due = state == "held", state == "owes_boot"
    standing.status, standing.error = "waiting" if state else "ok", None
    if turn.role == "hold":
        member.proved = max(turn.hold_seconds, int(time.time() - (held_since or time.time())))
    elif turn.role == "canary" and not member.held:
        member.proved = 0
    if member.proved is not None and member.goal == "tune":
        rollout.ledger.prove(member.kind, member.proved)
