"""Changes that need no statistics: a worse clocksource, and calls that now enter the kernel."""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

from ....module_utils.kernel.sources import rank_of
from ...text.formats import counted
from ..samples import Sample


class StateChange(NamedTuple):
    kind: str
    text: str
    good: Sample
    bad: Sample


def state_changes(latest: Sample, past: Sequence[Sample]) -> list[StateChange]:
    """What is worse now than in `past`, which is oldest first. A change is reported for as long as it lasts."""
    return [change for change in (_fallback(latest, past), _system_calls(latest, past)) if change]


def _fallback(latest: Sample, past: Sequence[Sample]) -> StateChange | None:
    if {one.facts.clocksource for one in past} <= {latest.facts.clocksource, None}:
        return None
    known = [one for one in past if one.facts.clocksource]
    edge = _edge(latest, known, lambda one: _rank(one) < _rank(latest)) if latest.facts.clocksource else None
    if not edge:
        return None
    text = f"the clocksource fell back from {edge[0].facts.clocksource} to {latest.facts.clocksource}"
    return StateChange("clocksource", text, *edge)


def _system_calls(latest: Sample, past: Sequence[Sample]) -> StateChange | None:
    now = latest.by_syscall
    once_fast = now & frozenset().union(*{one.by_vdso for one in past})
    if not once_fast:
        return None
    known = [one for one in past if once_fast & (one.by_vdso | one.by_syscall)]
    edge = _edge(latest, known, lambda one: bool(now & one.by_vdso))
    if not edge:
        return None
    names = sorted(now & edge[0].by_vdso, key=lambda name: (name != "c gettimeofday", name))
    return StateChange("syscall", f"{with_others(names[0], len(names) - 1)} went from the vDSO to a system call", *edge)


def with_others(name: str, others: int) -> str:
    return f"{name} and {counted(others, 'other call')}" if others else name


def _edge(latest: Sample, past: Sequence[Sample], is_good: Callable[[Sample], bool]) -> tuple[Sample, Sample] | None:
    """The last good sample and the one after it."""
    bad = latest
    for sample in reversed(past):
        if is_good(sample):
            return sample, bad
        bad = sample
    return None


def _rank(sample: Sample) -> int:
    return rank_of(sample.facts.clocksource)
