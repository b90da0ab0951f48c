"""The outcome of a comparison."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Sequence

import numpy as np

from .samples import Call, Sample, row_medians, table
from .shifts import Shift
from .subjects import Subject

# Adding the same nanoseconds to every call multiplies the cheap ones most, and that is still one slowdown.
_BEYOND_THE_WIDER = 1.5


class Example(NamedTuple):
    call: Call
    before_ns: float
    after_ns: float


@dataclass(frozen=True)
class Movement:
    """How one subject moved between two sets of samples."""

    subject: Subject
    shift: Shift
    before: Sequence[Sample]
    after: Sequence[Sample]
    # The two samples whose facts are compared: the last good one and the first bad one, where there is an order.
    good: Sample
    bad: Sample
    history: Sequence[Sample] = ()
    # How many runs in a row have been bad. None against a baseline, which has no order.
    bad_runs: int | None = None

    @property
    def ratio(self) -> float:
        return float(np.exp(self.shift.size))

    @property
    def slower(self) -> bool:
        return self.shift.slower and self.matters

    @property
    def matters(self) -> bool:
        return self.shift.matters and self.example.after_ns * (1 - 1 / self.ratio) >= self.subject.smallest_ns

    @cached_property
    def example(self) -> Example:
        """The best-known call that moved with the subject, and its measured costs."""
        calls = self.subject.calls
        before, after = (row_medians(table(side, calls).T) for side in (self.before, self.after))
        rises = np.nan_to_num(after - before, nan=-np.inf)
        index = int(np.argmax(rises >= min(self.shift.size / 2, rises.max())))
        return Example(calls[index], float(np.exp(before[index])), float(np.exp(after[index])))


@dataclass
class Comparison:
    """`main` is how the clocksource calls moved, or None if the two sides have no sound figure of them in common."""

    main: Movement | None = None
    slowdowns: list[Movement] = field(default_factory=list)
    # The least chance among its rises, weighted by their subjects' shares; and among those that fell short.
    chance: float = 1.0
    near_miss: float = 1.0

    @property
    def verdict(self) -> str:
        if self.slowdowns:
            return "fail"
        return "pass" if self.main and (self.main.shift.steady or self.main.shift.slower) else "inconclusive"

    def add(self, change: Movement) -> None:
        if change.subject.scope == "main":
            self.main = change
        chance = change.shift.chance / change.subject.share
        if chance < 1 and change.matters:
            self.chance = min(self.chance, chance)
            if change.slower:
                self.slowdowns.append(change)
            else:
                self.near_miss = min(self.near_miss, chance)

    def wider_slowdown(self, subject: Subject) -> Movement | None:
        return next((one for one in reversed(self.slowdowns) if one.subject.may_explain(subject)), None)

    def is_news(self, subject: Subject, rise: float) -> bool:
        """Whether a rise matters, beyond what is already reported under a wider subject."""
        wider = self.wider_slowdown(subject)
        reported = wider.shift.size if wider else 0.0
        return subject.scope == "main" or rise > max(reported + subject.smallest, reported * _BEYOND_THE_WIDER)
