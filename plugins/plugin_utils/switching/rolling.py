"""The order in which hosts are changed: canaries, an optional hold, then growing batches within failure domains."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence


class Member(NamedTuple):
    name: str
    instance_type: str | None
    domain: str | None


class Turn(NamedTuple):
    """`hosts` go ahead only if all of `after` succeeded, which they can only have done if all before them did."""

    kind: str
    title: str
    hosts: list[str]
    after: list[str]


def plan_turns(members: Sequence[Member], *, batch_max: int, hold: bool) -> list[Turn]:
    first_of_type: dict[str | None, Member] = {}
    for member in members:
        first_of_type.setdefault(member.instance_type, member)
    canaries = list(first_of_type.values())
    others = [member for member in members if first_of_type[member.instance_type] is not member]

    groups = [
        ("canary", f"canary for {one.instance_type}" if one.instance_type else "canary", [one]) for one in canaries
    ]
    if hold and others:
        groups.append(("hold", "hold, then check the canaries again", canaries))
    for batch in _batches(others, batch_max):
        groups.append(("batch", "batch" if batch[0].domain is None else f"batch in {batch[0].domain}", batch))

    turns: list[Turn] = []
    for number, (kind, title, group) in enumerate(groups, 1):
        after = turns[-1].hosts if turns else []
        turns.append(Turn(kind, f"{number}/{len(groups)} {title}", [member.name for member in group], after))
    return turns


def _batches(members: Sequence[Member], batch_max: int) -> Iterator[list[Member]]:
    domains: dict[str | None, list[Member]] = {}
    for member in members:
        domains.setdefault(member.domain, []).append(member)
    size = min(2, batch_max)
    for waiting in domains.values():
        while waiting:
            batch, waiting = waiting[:size], waiting[size:]
            yield batch
            # Trust grows with the hosts that came through, so a small domain does not earn a doubling.
            size = min(max(size, 2 * len(batch)), batch_max)
