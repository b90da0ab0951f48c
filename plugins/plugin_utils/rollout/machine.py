"""Every decision of a rollout: whether it starts, who goes when, whether a turn may begin, and who has failed.

Hosts' limits and states go in, and turns or a stop come out. Nothing here reads a file or reaches a host.
"""

from __future__ import annotations

from typing import Callable, Iterator, Literal, NamedTuple, Sequence

from ..text.printing import some
from .settings import Domain

Status = Literal["ok", "waiting", "failed", "unreachable"]
Kind = Literal["canary", "hold", "batch"]

NOT_REACHED = "The rollout stopped before this host's turn, so it was not changed."
_NAMES_SHOWN = 10


class Member(NamedTuple):
    """A host, as its check found it."""

    name: str
    # Its check failed, so nothing else is known of it.
    refused: bool = False
    due: bool = False
    instance_type: str | None = None
    target: str = ""
    switches: bool = False
    reboots: bool = False
    domain: Domain | None = None
    batch_max: int = 1
    hold_seconds: int = 0
    disposable: bool = False
    # An earlier run failed or was cut off here.
    reopened: bool = False
    # An earlier run's canary, whose hold never ended.
    held: bool = False
    # Only a revert goes on with hosts in these two states, since it may be their cure.
    drained: bool = False
    sick: bool = False

    @property
    def cap(self) -> int:
        # With no domain to go by, any other host may be this one's replica.
        return 1 if self.reboots and self.domain is None else self.batch_max


class Turn(NamedTuple):
    number: int
    kind: Kind
    title: str
    hosts: list[str]
    # These must have passed the turn before, which they can only have done if all earlier turns were passed.
    after: list[str]
    # The length of a hold. For a canary, the length of the hold that awaits it.
    hold_seconds: int = 0


class Plan(NamedTuple):
    turns: list[Turn]
    stop: str | None = None


class _Group(NamedTuple):
    kind: Kind
    title: str
    members: Sequence[Member]
    hold_seconds: int = 0


def plan(members: Sequence[Member], *, lost: Sequence[str] = (), open_elsewhere: Sequence[str] = ()) -> Plan:
    """`lost` hosts failed earlier in the play. `open_elsewhere` describes each open host that is not a member."""
    stop = _stop(members, lost, open_elsewhere)
    if stop:
        return Plan([], stop)
    # A host where a run has failed proves most as a canary, and one that needs only its files edited least.
    due = sorted((one for one in members if one.due), key=lambda one: (not one.reopened, not one.switches))
    disposable, serving = [one for one in due if one.disposable], [one for one in due if not one.disposable]
    groups = [
        *([_Group("batch", "disposable hosts, all at once", disposable)] if disposable else []),
        *(_Group("batch", "left drained by an earlier run", [one]) for one in serving if one.drained),
        *_roll([one for one in serving if one.sick and not one.drained], held=[]),
        *_roll([one for one in serving if not (one.sick or one.drained)], held=[one for one in members if one.held]),
    ]
    turns: list[Turn] = []
    after: list[str] = []
    for number, (kind, title, group, seconds) in enumerate(groups, 1):
        turns.append(Turn(number, kind, f"{number}/{len(groups)} {title}", [one.name for one in group], after, seconds))
        after = [one.name for one in group if not one.disposable]
    return Plan(turns)


def admits(turn: Turn, last_passed: Callable[[str], int]) -> bool:
    """`last_passed` gives the number of the last turn that a host came through, or 0."""
    return all(last_passed(name) >= turn.number - 1 for name in turn.after)


def verdict(status: Status, error: str | None, *, stop: str | None, others_fail: bool) -> tuple[Status, str | None]:
    """What one host ends with. A stop that fails no host by itself fails them all, so that it cannot pass unseen."""
    if status == "waiting":
        return status, stop or NOT_REACHED
    if status == "ok" and stop and not others_fail:
        return "waiting", stop
    return status, error


def _stop(members: Sequence[Member], lost: Sequence[str], open_elsewhere: Sequence[str]) -> str | None:
    if open_elsewhere:
        return " ".join(["The rollout did not start.", *open_elsewhere[:_NAMES_SHOWN]])
    reboots = any(one.due and one.reboots for one in members)
    blocking = [one for one in members if one.refused or (reboots and (one.sick or one.drained) and not one.due)]
    names = [*lost, *(one.name for one in blocking if not one.disposable)]
    if names:
        culprits = some(names, _NAMES_SHOWN)
        return f"The rollout did not start, because of {culprits}. Mend that, or leave it out with --limit."
    return None


def _roll(due: Sequence[Member], held: Sequence[Member]) -> Iterator[_Group]:
    first_of: dict[tuple[str | None, str], Member] = {}
    for one in (*held, *due):
        first_of.setdefault((one.instance_type, one.target), one)
    canaries = [one for one in due if first_of[one.instance_type, one.target] is one]
    others = [one for one in due if first_of[one.instance_type, one.target] is not one]
    seconds = max(one.hold_seconds for one in (*held, *due)) if others else 0
    for one in canaries:
        yield _Group("canary", f"canary for {one.instance_type}" if one.instance_type else "canary", [one], seconds)
    if seconds or held:
        yield _Group("hold", f"hold for {seconds} s, then check the canaries again", [*held, *canaries], seconds)
    for batch in _batches(others):
        yield _Group("batch", f"batch in {batch[0].domain.value}" if batch[0].domain else "batch", batch)


def _batches(members: Sequence[Member]) -> Iterator[list[Member]]:
    domains: dict[Domain | None, dict[int, list[Member]]] = {}
    for one in members:
        domains.setdefault(one.domain, {}).setdefault(one.cap, []).append(one)
    size = 2
    for by_cap in domains.values():
        for cap, waiting in by_cap.items():
            while waiting:
                batch, waiting = waiting[: min(size, cap)], waiting[min(size, cap) :]
                yield batch
                # Trust grows with the hosts that came through, so a small domain does not earn a doubling.
                size = max(size, 2 * len(batch))
