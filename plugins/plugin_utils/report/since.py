"""What has changed since the last run of the same kind on the same hosts."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Literal, Mapping, Sequence

from ..runs.run_folder import RunFolder
from ..text.formats import counted, nanoseconds
from .digests import Digest, Point, State, age, read_states, states_of
from .fleet import Fleet, Since

# Runs on other parts of the fleet are passed over, up to this many.
_RUNS_TRIED = 10
_MOST_OF_A_KIND = 3
_COST_RATIO = 1.1
_FACTS: tuple[Literal["clocksource", "kernel", "image"], ...] = ("clocksource", "kernel", "image")
_WELL = (None, "optional")


def since_last_run(fleet: Fleet, own: Digest, digests: Sequence[Digest]) -> Since | None:
    """`digests` are newest first. A fleet whose hosts were all replaced is known again by its instance types."""
    now, types = states_of(fleet), {point["instance_type"] for point in own["points"]}
    earlier = [one for one in digests if one["kind"] == own["kind"] and one["stamp"] and age(one) < age(own)]
    found = None
    for digest in earlier[:_RUNS_TRIED]:
        then = read_states(RunFolder(fleet.folder.path.with_name(digest["id"])))
        if not then.keys().isdisjoint(now):
            found = digest, then
            break
        if not found and any(point["instance_type"] in types for point in digest["points"]):
            found = digest, then
    if found is None:
        return None
    sentences = [*_of_hosts(found[1], now), *_of_costs(found[0]["points"], own["points"])]
    return Since(found[0]["id"], sentences or ["Nothing has changed."])


def _of_hosts(then: Mapping[str, State], now: Mapping[str, State]) -> Iterator[str]:
    pairs = [(then[name], state) for name, state in now.items() if name in then]
    if worse := sum(old["todo"] in _WELL and new["todo"] not in _WELL for old, new in pairs):
        yield f"{counted(worse, 'more host')} now need{'s' * (worse == 1)} attention."
    if mended := sum(old["todo"] not in _WELL and new["todo"] in _WELL for old, new in pairs):
        yield f"{counted(mended, 'host')} no longer need{'s' * (mended == 1)} attention."
    for fact in _FACTS:
        moves = Counter(
            (old[fact], new[fact]) for old, new in pairs if old[fact] and new[fact] and old[fact] != new[fact]
        )
        shown = [
            f"{old} → {new} on {counted(count, 'host')}" for (old, new), count in moves.most_common(_MOST_OF_A_KIND)
        ]
        rest = sum(count for _move, count in moves.most_common()[_MOST_OF_A_KIND:])
        if shown:
            yield f"{fact.capitalize()}: {', '.join(shown)}" + (f", and others on {rest:,}." if rest else ".")
    if new := len(now) - len(pairs):
        yield f"{counted(new, 'host')} {'was' if new == 1 else 'were'} not in that run."


def _of_costs(then: Sequence[Point], now: Sequence[Point]) -> Iterator[str]:
    """A new image is held against its type's largest one."""
    moves = []
    for point in (point for point in now if not point["weak"]):
        alike = [
            old
            for old in then
            if (old["instance_type"], old["benchmark"], old["weak"])
            == (point["instance_type"], point["benchmark"], False)
        ]
        old = max(alike, key=lambda old: (old["image"] == point["image"], old["hosts"]), default=None)
        low, high = sorted((old["cost"], point["cost"])) if old else (0, 0)
        if old and high > low * _COST_RATIO:
            label = " on ".join(filter(None, (point["instance_type"], point["image"])))
            moves.append((high - low, f"{label} {nanoseconds(old['cost'])} → {nanoseconds(point['cost'])}"))
    shown, rest = sorted(moves, reverse=True)[:_MOST_OF_A_KIND], len(moves) - _MOST_OF_A_KIND
    if shown:
        yield f"Cost: {', '.join(text for _size, text in shown)}" + (f", and {rest:,} more." if rest > 0 else ".")
