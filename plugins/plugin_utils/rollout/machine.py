"""Every decision of a rollout: who goes when, who must wait and why, and whether a turn may begin.

Hosts' limits and states go in, and turns or a stop come out. Nothing here reads a file or reaches a host. When a turn
does not go as planned, the later ones are dropped, and the plan is made again from the hosts as they then are.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Iterator, Literal, Mapping, NamedTuple, Sequence

from ..text.formats import counted
from ..text.printing import some
from .settings import Domain, Goal, Terms

Status = Literal["ok", "waiting", "failed", "unreachable"]

# Without clocksource_batch_max, a batch inside a failure domain may grow from this to a tenth of the fleet.
LEAST_CAP = 10


class Kind(NamedTuple):
    """Hosts for which one canary speaks, and what is done to them."""

    instance_type: str | None = None
    system: str | None = None
    loader: str | None = None
    target: str = ""
    persist: str = ""
    reboot: bool = False

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.instance_type, self.system, self.loader)))


@dataclass
class Member:
    """A host, as its check found it and its turn left it."""

    name: str
    goal: Goal = "tune"
    kind: Kind = field(default_factory=Kind)
    domain: Domain | None = None
    batch_max: int = 0
    hold_seconds: int = 0
    disposable: bool = False

    # It needs a turn, in which it changes its source, or reboots, or both, or has only its files edited.
    due: bool = False
    switches: bool = False
    reboots: bool = False
    # An earlier run failed or was cut off here.
    reopened: bool = False
    # It has had a turn in this run. If it is still due, it is a revert that owes a reboot.
    had_turn: bool = False
    # A canary whose hold has not ended.
    held: bool = False
    # A canary that has passed: the seconds for which it was held.
    proved: int | None = None

    # Out of reach, and untouched by this run.
    absent: bool = False
    # It fails its health command, or could not be examined.
    unwell: bool = False
    # A change there has not ended with the host healthy and in service.
    open: bool = False
    drained: bool = False
    # Our change may be the cause of its trouble, and in the second case has killed a process.
    harmed: bool = False
    lost_a_process: bool = False


class OpenHost(NamedTuple):
    """One that this run could not see to."""

    name: str
    story: str
    drained: bool = False
    # Whether the operator may write it off, and whether this play comes to it in a later `serial` batch.
    is_abandoned: bool = True
    comes_later: bool = False


class Stop(NamedTuple):
    """Why hosts that are due get no turn."""

    cause: str
    step: str = ""
    # As the operator asked for, and so no failure.
    is_pause: bool = False


class Turn(NamedTuple):
    role: Literal["canary", "hold", "batch"]
    title: str
    hosts: list[str]
    # The length of a hold. For a canary, the length of the hold that awaits it.
    hold_seconds: int = 0
    may_reboot: bool = True
    number: int = 0
    # These must have passed the turn before, which they can only have done if all earlier turns were passed.
    after: tuple[str, ...] = ()
    # Whether no later turn of the plan takes a host out of service, and whether all later ones only revert.
    calm_follows: bool = False
    reverts_follow: bool = False
    # How long it should take. The plan leaves that to others.
    seconds: float = 0


class Schedule(NamedTuple):
    turns: list[Turn]
    # For those that are due and in none of the turns.
    stop: Stop | None = None


def plan(
    members: Sequence[Member],
    terms: Terms,
    *,
    open_elsewhere: Sequence[OpenHost] = (),
    proved: Mapping[Kind, int] | None = None,
    stopped: Stop | None = None,
    first_number: int = 1,
    more_hosts_follow: bool = False,
) -> Schedule:
    """`proved` has the hold that each kind passed in earlier runs. `stopped` allows no more turns at all.

    Under `serial`, `more_hosts_follow` until the last batch.
    """
    waiting = [one for one in members if one.due or one.held]
    if not waiting:
        return Schedule([])
    stopped = _killing(members) or stopped
    if stopped:
        return Schedule([], stopped)

    stop = _harm(members) or _outage(members, terms)
    if stop and any(one.goal != "revert" for one in waiting):
        waiting = [one for one in waiting if one.goal == "revert"]
    else:
        stop = None
    obstacles = _Obstacles(members, open_elsewhere, terms)
    blocked = {one.name: obstacle for one in waiting if (obstacle := obstacles.to_reboot_of(one))}

    # A revert gives back what it can at once, and leaves a reboot that is not safe to a later run.
    at_once, rolling = [], []
    for one in waiting:
        if one.goal == "revert" and one.due and (one.name in blocked or not one.reboots):
            if not one.had_turn:
                at_once.append(one)
        elif one.name not in blocked:
            rolling.append(one)
    planner = _Planner(members, terms, proved or {}, more_hosts_follow)
    turns = [*planner.reverts_at_once(at_once), *planner.rolling(rolling)]
    stop = stop or next(iter(blocked.values()), None) or planner.stop
    return Schedule(_chained(turns, members, first_number), stop)


def admits(turn: Turn, last_passed: Callable[[str], int]) -> bool:
    """`last_passed` gives the number of the last turn that a host came through, or 0."""
    return all(last_passed(name) >= turn.number - 1 for name in turn.after)


def plan_survives(turn: Turn, member: Member) -> bool:
    """Whether the later turns stand although this host did not come through its own."""
    if member.lost_a_process or not turn.calm_follows:
        return False
    was_sick_anyway = member.unwell and not member.harmed
    return turn.reverts_follow or (turn.role == "batch" and was_sick_anyway)


def absence_is_allowed(members: Sequence[Member], terms: Terms) -> bool:
    return 100 * sum(one.absent for one in members) <= terms.max_absent_percent * terms.selected


def _killing(members: Sequence[Member]) -> Stop | None:
    names = [one.name for one in members if one.lost_a_process]
    if not names:
        return None
    return Stop(f"The change killed a process on {some(names)}.", "Restart it, and let its filter allow the call.")


def _harm(members: Sequence[Member]) -> Stop | None:
    names = [one.name for one in members if one.harmed]
    if not names:
        return None
    return Stop(f"Our change may be what is wrong with {some(names)}.", "Mend that, or revert it.")


def _outage(members: Sequence[Member], terms: Terms) -> Stop | None:
    absent = [one.name for one in members if one.absent]
    if len(absent) <= max(1, terms.selected / 10) or absence_is_allowed(members, terms):
        return None
    return Stop(
        f"{len(absent):,} of {counted(terms.selected, 'host')} are out of reach, which looks like an outage: "
        f"{some(absent)}.",
        "Wait for them. If they are meant to be down, raise timer_results_max_unreachable_percent.",
    )


class _Obstacles:
    """What keeps a host from being taken out of service."""

    def __init__(self, members: Sequence[Member], open_elsewhere: Sequence[OpenHost], terms: Terms) -> None:
        # A revert may be the cure of a host that it has still to come to, and takes those first.
        staying = [one for one in members if not (one.disposable or (one.due and not one.had_turn))]
        self._open = list(open_elsewhere)
        self._open += [OpenHost(one.name, f"{one.name} is still open.") for one in staying if one.open]
        absence_counts = not absence_is_allowed(members, terms)
        self._out: dict[Domain | str, Member] = {}
        for one in staying:
            if one.unwell or (one.absent and absence_counts):
                self._out.setdefault(_domain_of(one), one)

    def to_reboot_of(self, host: Member) -> Stop | None:
        if not (host.due and host.reboots) or host.disposable or host.drained:
            return None
        if self._open:
            return self._for_open_hosts()
        other = next((one for domain, one in self._out.items() if domain != _domain_of(host)), None)
        if other is None:
            return None
        cause = f"No host of another failure domain is rebooted while {other.name} is"
        if other.absent:
            step = "Bring it back. If it is meant to be down, raise timer_results_max_unreachable_percent."
            return Stop(f"{cause} out of reach.", step)
        return Stop(f"{cause} not known to be healthy.", "Mend it, or leave it out with --limit.")

    def _for_open_hosts(self) -> Stop:
        cause = f"No host is rebooted while another is open. {self._open[0].story}"
        if len(self._open) > 1:
            cause += f" Also open: {some([one.name for one in self._open[1:]])}."
        if all(one.comes_later for one in self._open):
            return Stop(f"{cause} This play comes to it in a later batch.", is_pause=True)
        if any(one.is_abandoned for one in self._open):
            return Stop(cause, "Bring it back or mend it, and include it in the run.")
        return Stop(cause)


def _domain_of(member: Member) -> Domain | str:
    # With no domain to go by, any other host may be this one's replica.
    return member.domain or member.name


class _Planner:
    """Sorts hosts into turns, within the run's allowance of hosts."""

    def __init__(self, members: Sequence[Member], terms: Terms, proved: Mapping[Kind, int], more_follow: bool) -> None:
        self._terms, self._more_follow = terms, more_follow
        self._proved = dict(proved)
        for one in members:
            if one.proved is not None:
                self._proved[one.kind] = max(one.proved, self._proved.get(one.kind, 0))
        self._had_turn = sum(one.had_turn for one in members)
        self._allowance = max(terms.max_hosts - self._had_turn, 0) if terms.max_hosts else len(members)
        self.stop: Stop | None = None

    def reverts_at_once(self, members: Sequence[Member]) -> Iterator[Turn]:
        """No canary, no hold and no allowance delays a revert without a reboot."""
        sick_first = sorted(members, key=lambda one: not (one.unwell or one.open))
        for batch in self._batches(sick_first, size=len(members), reboots=False):
            yield Turn("batch", _title_of(batch), _names(batch), may_reboot=False)

    def rolling(self, members: Sequence[Member]) -> Iterator[Turn]:
        # A host where a run has failed proves most as a canary, and one that needs only its files edited least.
        due = sorted((one for one in members if one.due), key=lambda one: (not one.reopened, not one.switches))
        if disposable := self._allowed([one for one in due if one.disposable]):
            yield Turn("batch", "disposable hosts, all at once", _names(disposable))
        serving = [one for one in due if not one.disposable]
        for one in self._allowed([one for one in serving if one.drained]):
            yield Turn("batch", "left drained by an earlier run", [one.name])
        in_service = [one for one in serving if not one.drained]
        yield from self._roll([one for one in in_service if one.unwell or one.open], held=[])
        well = [one for one in in_service if not (one.unwell or one.open)]
        yield from self._roll(well, held=[one for one in members if one.held and not one.due])

    def _roll(self, due: Sequence[Member], held: Sequence[Member]) -> Iterator[Turn]:
        """A canary for each kind that has not passed the hold that it asks for, then the hold, then the batches."""
        unproved = {one.kind for one in due if self._proved.get(one.kind, -1) < one.hold_seconds}
        first_of = {one.kind: one for one in held}
        canaries: list[Member] = []
        others: list[Member] = []
        for one in due:
            if one.kind in unproved and one.kind not in first_of:
                first_of[one.kind] = one
                canaries.append(one)
            else:
                others.append(one)
        awaited = [one.hold_seconds for one in (*held, *due) if one.kind in first_of]
        seconds = max(awaited, default=0) if others or self._more_follow else 0

        canaries = self._allowed(canaries)
        for one in canaries:
            yield Turn("canary", f"canary for {one.kind}" if str(one.kind) else "canary", [one.name], seconds)
        if held or (seconds and canaries):
            holding = [*held, *canaries] if seconds else held
            yield Turn("hold", f"hold for {seconds} s, then check the canaries again", _names(holding), seconds)
        for batch in self._batches(others, size=max(2, self._had_turn), reboots=True):
            if allowed := self._allowed(batch):
                yield Turn("batch", _title_of(batch), _names(allowed))

    def _allowed(self, members: list[Member]) -> list[Member]:
        """As many of them as the allowance still has room for."""
        allowed = members[: self._allowance]
        self._allowance -= len(allowed)
        if len(allowed) < len(members):
            self.stop = Stop(f"clocksource_max_hosts allows {self._terms.max_hosts:,} in one run.", is_pause=True)
        return allowed

    def _batches(self, members: Sequence[Member], *, size: int, reboots: bool) -> Iterator[list[Member]]:
        """They start at `size`, and grow."""
        domains: dict[Domain | None, dict[int, list[Member]]] = {}
        for one in members:
            cap = self._cap(one, reboots=reboots and one.reboots)
            domains.setdefault(one.domain, {}).setdefault(cap, []).append(one)
        for by_cap in domains.values():
            for cap, waiting in by_cap.items():
                while waiting:
                    batch, waiting = waiting[: min(size, cap)], waiting[min(size, cap) :]
                    yield batch
                    # Trust grows with the hosts that came through, so a small domain does not earn a doubling.
                    size = max(size, 2 * len(batch))

    def _cap(self, member: Member, *, reboots: bool) -> int:
        if member.domain is None:
            return 1 if reboots else member.batch_max or LEAST_CAP
        return member.batch_max or max(LEAST_CAP, self._terms.selected // 10)


def _chained(turns: Sequence[Turn], members: Sequence[Member], first_number: int) -> list[Turn]:
    """Numbers the turns, and tells each what comes before and after it."""
    by_name = {one.name: one for one in members}
    chained: list[Turn] = []
    calm = reverts = True
    for place in reversed(range(len(turns))):
        turn, number = turns[place], first_number + place
        before = turns[place - 1].hosts if place else []
        chained.append(
            turn._replace(
                number=number,
                title=f"{number}/{first_number + len(turns) - 1} {turn.title}",
                after=tuple(name for name in before if not by_name[name].disposable),
                calm_follows=calm,
                reverts_follow=reverts,
            )
        )
        calm = calm and not (turn.may_reboot and any(by_name[name].reboots for name in turn.hosts))
        reverts = reverts and all(by_name[name].goal == "revert" for name in turn.hosts)
    return chained[::-1]


def _title_of(batch: Sequence[Member]) -> str:
    return f"batch in {batch[0].domain.value}" if batch[0].domain else "batch"


def _names(members: Sequence[Member]) -> list[str]:
    return [one.name for one in members]
