"""The four stages of a rollout. Ansible runs each in a worker of its own; tests call them directly."""

from __future__ import annotations

import time
from contextlib import contextmanager
from typing import Callable, Iterator, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import Outlook
from . import machine
from .host_change import HostChange
from .ledger import Ledger
from .machine import Plan, Turn
from .settings import Settings
from .standing import Board, Standing
from .survey import Survey, Terms
from .visit import Host, Vanished, Visit


def survey(board: Board, terms: Terms, ledger: Ledger, host: Host, settings: Callable[[], Settings]) -> Outlook:
    """Returns the host's outlook, or nothing if it was refused."""
    standing = board.standing(host.name)
    with _posting(board, standing):
        own = settings()
        standing.member = standing.member._replace(disposable=own.disposable)
        return Survey(host, own, terms, ledger, standing).run()
    return {}


def plan(board: Board, terms: Terms, ledgers: Sequence[Ledger], names: Sequence[str], lost: Sequence[str]) -> Plan:
    standings = [board.standing(name) for name in names]
    elsewhere = [text for ledger in ledgers for text in ledger.open_elsewhere(names, terms.written_off)]
    planned = machine.plan([standing.member for standing in standings], lost=lost, open_elsewhere=elsewhere)
    if not planned.stop and (mistake := _unknown_source(standings)):
        planned = Plan([], mistake)
    board.post_plan(planned)
    return planned


def take_turn(
    board: Board, terms: Terms, ledger: Ledger, host: Host, settings: Callable[[], Settings], number: int
) -> bool:
    """False if the turn is not this host's, or the rollout has stopped."""
    turn = board.turn(number)
    if host.name not in turn.hosts or not machine.admits(turn, lambda name: board.standing(name).passed):
        return False
    standing = board.standing(host.name)
    visit = Visit(host, None if standing.member.disposable else ledger, standing.mark)
    standing.status, standing.error = Standing.status, Standing.error
    board.post(standing)
    with _posting(board, standing):
        try:
            _work(board, terms, turn, HostChange(visit, settings(), standing), host)
        finally:
            standing.mark = visit.mark
        standing.status, standing.error, standing.passed = "ok", None, number
    return True


def conclude(board: Board, names: Sequence[str]) -> list[Standing]:
    """Gives each host the status that it ends with."""
    standings, stop = [board.standing(name) for name in names], board.stop()
    others_fail = any(standing.status != "ok" for standing in standings)
    for standing in standings:
        ending = machine.verdict(standing.status, standing.error, stop=stop, others_fail=others_fail)
        if ending != (standing.status, standing.error):
            standing.status, standing.error = ending
            board.post(standing)
    return standings


def _work(board: Board, terms: Terms, turn: Turn, change: HostChange, host: Host) -> None:
    if turn.kind == "hold":
        # All canaries wait for one moment, however few of them Ansible runs at a time.
        began = max(board.standing(name).ended_at for name in turn.hosts)
        host.wait(began + turn.hold_seconds - time.monotonic(), "holding")
        change.recheck()
        return
    getattr(change, terms.goal)(canary=turn.hold_seconds > 0)


@contextmanager
def _posting(board: Board, standing: Standing) -> Iterator[None]:
    """A failure becomes the host's standing."""
    try:
        yield
    except FleetclockError as error:
        standing.status = "unreachable" if isinstance(error, Vanished) else "failed"
        standing.error = str(error)
    standing.ended_at = time.monotonic()
    board.post(standing)


def _unknown_source(standings: Sequence[Standing]) -> str | None:
    """A mixed fleet may lack a source here and there; a named one that no host can measure is a mistake."""
    refusals = [standing.outlook.get("refused", {}) for standing in standings if not standing.member.refused]
    for name, reason in refusals[0].items() if refusals else ():
        if all(name in others for others in refusals):
            return str(reason)
    return None
