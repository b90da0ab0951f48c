"""Which measurements are judged together, and how much evidence each such subject needs.

A host has some 60 measurements, and testing each alike would raise false alarms all the time. The calls that read the
clocksource move together, so their median gets most of the allowance for false alarms and the lowest threshold.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runs.clocks import READ_THE_SOURCE
from ..policy import USUAL_SMALLEST
from ..samples import Call, Values, row_medians

MAIN_SUBJECT = "clocksource calls"
_MAIN_SHARE = 0.95


class Scope(NamedTuple):
    smallest_ratio: float
    smallest_ns: float
    # The spread between the runs of a quiet host. A history outweighs it as it grows.
    usual_noise: float


# A guest on the other half of a core adds 2 to 3 ns to the shortest calls, which is over half of their cost.
_SCOPES = {
    "main": Scope(USUAL_SMALLEST, 2, 0.03),
    "language": Scope(1.15, 2, 0.03),
    "call": Scope(1.30, 5, 0.05),
    "scaling": Scope(1.60, 5, 0.08),
}


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    scope: str
    columns: list[int]
    calls: tuple[Call, ...]
    # Of the allowance for false alarms.
    share: float
    # The smallest slowdown that counts, as a logarithm and in ns.
    smallest: float
    smallest_ns: float
    # For scaling: the column of the same call with one worker.
    alone: int | None = None

    @property
    def key(self) -> tuple[str, Call | None]:
        """Identifies the subject, even on hosts that measured other calls besides."""
        scaled_call = self.calls[0] if self.scope == "scaling" else None
        return self.name, scaled_call

    @property
    def usual_noise(self) -> float:
        return _SCOPES[self.scope].usual_noise

    def may_explain(self, narrower: Subject) -> bool:
        """Whether a slowdown of this subject covers the narrower one's, so that one report is enough."""
        within = self.scope == "language" and narrower.scope == "call" and narrower.calls[0] in self.calls
        return narrower.scope != "scaling" and (self.scope == "main" or within)

    def scores(self, excess: Values) -> Values:
        """One figure for each row of a table of costs, from which a reference row has been subtracted."""
        if self.alone is not None:
            return excess[:, self.columns[0]] - excess[:, self.alone]
        if len(self.columns) == 1:
            return excess[:, self.columns[0]]
        return row_medians(excess[:, self.columns])


@lru_cache(maxsize=1024)
def subjects_of(calls: tuple[Call, ...], smallest: float = USUAL_SMALLEST) -> tuple[Subject, ...]:
    """The subjects that these calls make: the main one first, then ever narrower ones."""
    if not calls:
        return ()
    alone = {call.name: index for index, call in enumerate(calls) if call.threads == 1}
    plain = [index for index, call in enumerate(calls) if call.threads == 1 or call.name not in alone]
    plain.sort(key=lambda index: calls[index].benchmark not in ("gettimeofday", "nano_time"))
    main = [index for index in plain if calls[index].benchmark in READ_THE_SOURCE] or plain

    narrower: dict[tuple[str, str], list[int]] = {}
    for index in main:
        narrower.setdefault((f"{calls[index].language} {MAIN_SUBJECT}", "language"), []).append(index)
    narrower = {name: columns for name, columns in narrower.items() if 2 < len(columns) < len(main)}
    for index in plain:
        narrower.setdefault((calls[index].name, "call"), []).append(index)
    scaled = [(index, call) for index, call in enumerate(calls) if call.threads > 1 and call.name in alone]

    share = (1 - _MAIN_SHARE) / (len(narrower) + len(scaled))

    def subject(name: str, scope: str, columns: list[int], alone_at: int | None = None) -> Subject:
        ratio, least_ns, _noise = _SCOPES[scope]
        own = tuple(calls[index] for index in columns)
        if scope == "main":
            least_ns *= min(1, (smallest - 1) / (ratio - 1))
            return Subject(name, scope, columns, own, _MAIN_SHARE, math.log(smallest), least_ns)
        return Subject(name, scope, columns, own, share, math.log(max(ratio, smallest)), least_ns, alone_at)

    return (
        subject(MAIN_SUBJECT, "main", main),
        *(subject(name, scope, columns) for (name, scope), columns in narrower.items()),
        *(subject(f"scaling of {call.name}", "scaling", [index], alone[call.name]) for index, call in scaled),
    )


class Sieve:
    """Picks out the narrower subjects that may have risen, for all of them at once."""

    def __init__(self, subjects: tuple[Subject, ...]) -> None:
        self.main, self.narrower = subjects[0], subjects[1:]
        self._wide = [(place, one) for place, one in enumerate(self.narrower) if len(one.columns) > 1]
        self._columns = np.array([one.columns[0] for one in self.narrower], dtype=int)
        self._scaling = np.array([one.alone is not None for one in self.narrower], dtype=bool)
        self._alone = np.array([one.alone for one in self.narrower if one.alone is not None], dtype=int)
        self.smallest = np.array([one.smallest for one in self.narrower])

    def scores(self, excess: Values) -> Values:
        """The scores of the narrower subjects, with a column for each."""
        scores = excess[:, self._columns]
        scores[:, self._scaling] -= excess[:, self._alone]
        for place, subject in self._wide:
            scores[:, place] = subject.scores(excess)
        return scores

    def risen(self, excess: Values, main_scores: Values) -> list[Subject]:
        """The subjects that rose by the last row. One that only moves with the main subject is left to that."""
        scores = self.scores(excess)
        by_itself = scores - np.where(self._scaling, 0, np.nan_to_num(main_scores)[:, None])
        risen = _rise(scores) >= self.smallest
        risen &= _rise(by_itself) >= self.smallest - self.main.smallest
        return self.chosen(risen)

    def chosen(self, mask: NDArray[np.bool_]) -> list[Subject]:
        return [self.narrower[place] for place in np.flatnonzero(mask).tolist()]


@lru_cache(maxsize=1024)
def sieve_of(calls: tuple[Call, ...], smallest: float) -> Sieve:
    return Sieve(subjects_of(calls, smallest))


def _rise(scores: Values) -> Values:
    rise: Values = scores[-1] - np.fmin.reduce(scores)
    return rise
