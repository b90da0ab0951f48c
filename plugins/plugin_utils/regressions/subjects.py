"""Which measurements are judged together, and how much evidence each such subject needs.

A host has some 60 measurements, and testing each alike would raise false alarms all the time. The calls that read the
clocksource move together, so their median gets most of the allowance for false alarms and the lowest threshold.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..runs.clocks import READ_THE_SOURCE
from .samples import Call, Values, row_medians

MAIN_SUBJECT = "clocksource calls"
_MAIN_FALSE_ALARMS = 0.006
_OTHER_FALSE_ALARMS = 0.002


class Scope(NamedTuple):
    smallest_ratio: float
    smallest_ns: float
    # The spread between the runs of a quiet host. A history outweighs it as it grows.
    usual_noise: float


# A guest on the other half of a core adds 2 to 3 ns to the shortest calls, which is over half of their cost.
_SCOPES = {
    "main": Scope(1.10, 2, 0.03),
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
    false_alarms: float
    # For scaling: the column of the same call with one worker.
    alone: int | None = None

    @property
    def smallest(self) -> float:
        return math.log(_SCOPES[self.scope].smallest_ratio)

    @property
    def smallest_ns(self) -> float:
        return _SCOPES[self.scope].smallest_ns

    @property
    def usual_noise(self) -> float:
        return _SCOPES[self.scope].usual_noise

    def may_explain(self, narrower: Subject) -> bool:
        """What slows the clocksource calls often slows the whole host, and one report of that is enough."""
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
def subjects_of(calls: tuple[Call, ...]) -> tuple[Subject, ...]:
    """The main subject first, then ever narrower ones."""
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

    share = _OTHER_FALSE_ALARMS / (len(narrower) + len(scaled))

    def subject(name: str, scope: str, columns: list[int], alone_at: int | None = None) -> Subject:
        false_alarms = _MAIN_FALSE_ALARMS if scope == "main" else share
        return Subject(name, scope, columns, tuple(calls[index] for index in columns), false_alarms, alone_at)

    return (
        subject(MAIN_SUBJECT, "main", main),
        *(subject(name, scope, columns) for (name, scope), columns in narrower.items()),
        *(subject(f"scaling of {call.name}", "scaling", [index], alone[call.name]) for index, call in scaled),
    )
