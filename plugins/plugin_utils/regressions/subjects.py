"""Which measurements are judged together, and how much evidence each such subject needs.

A host has some 60 measurements, and testing each alike would raise false alarms all the time. The calls that read the
clocksource move together, so their median gets most of the allowance for false alarms and the lowest bar.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from .samples import Call, Values, row_medians

MAIN_SUBJECT = "clocksource calls"
SMALLEST_NS = 2.0
_MAIN_FALSE_ALARMS = 0.003
_OTHER_FALSE_ALARMS = 0.003
_SMALLEST_RATIO = {"main": 1.10, "language": 1.15, "call": 1.30, "scaling": 1.60}
# Calls spread this much between the runs of a quiet host. A history outweighs it as it grows.
_USUAL_NOISE = {"main": 0.03, "language": 0.03, "call": 0.05, "scaling": 0.08}
_CLOCKS = ("realtime", "monotonic", "monotonic_raw", "boottime", "tai")
_READ_THE_SOURCE = frozenset(
    (
        *("gettimeofday", "syscall_gettimeofday", "syscall_clock_gettime"),
        *("span_naive", "span_tsc_frequency", "span_tsc_period"),
        *("current_time_millis", "nano_time", "instant_now", "new_date"),
        *(f"{prefix}_{clock}" for prefix in ("clock_gettime", "jni") for clock in _CLOCKS),
    )
)


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    scope: str
    columns: list[int]
    false_alarms: float
    # For scaling: the column of the same call with one worker.
    alone: int | None = None

    @property
    def smallest(self) -> float:
        return math.log(_SMALLEST_RATIO[self.scope])

    @property
    def usual_noise(self) -> float:
        return _USUAL_NOISE[self.scope]

    def may_explain(self, narrower: Subject) -> bool:
        """What slows the clocksource calls often slows the whole host, and one report of that is enough."""
        within = (
            self.scope == "language" and narrower.scope != "main" and narrower.name.split()[0] == self.name.split()[0]
        )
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
    main = [index for index in plain if calls[index].benchmark in _READ_THE_SOURCE] or plain

    narrower: dict[tuple[str, str], list[int]] = {}
    for index in main:
        narrower.setdefault((f"{calls[index].language} {MAIN_SUBJECT}", "language"), []).append(index)
    narrower = {name: columns for name, columns in narrower.items() if 2 < len(columns) < len(main)}
    for index in plain:
        narrower.setdefault((calls[index].name, "call"), []).append(index)
    scaled = [(index, call) for index, call in enumerate(calls) if call.threads > 1 and call.name in alone]

    share = _OTHER_FALSE_ALARMS / (len(narrower) + len(scaled))
    return (
        Subject(MAIN_SUBJECT, "main", main, _MAIN_FALSE_ALARMS),
        *(Subject(name, scope, columns, share) for (name, scope), columns in narrower.items()),
        *(Subject(f"scaling of {call.name}", "scaling", [at], share, alone[call.name]) for at, call in scaled),
    )
