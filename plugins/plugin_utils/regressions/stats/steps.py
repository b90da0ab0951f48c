"""The rise in a history that led to its last value, however long ago. All values are logarithms."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import fmean, median
from typing import Callable, Hashable, Iterator, NamedTuple, Sequence

import numpy as np
import ruptures

from ..samples import Sample, Values, came_under_load
from .shifts import OUTLIER_DEVIATIONS, Noise, Shift, Threshold, error_of, noise_of_history, shift_between, shift_of

_SPLIT_DEVIATIONS = 2.8
_RECENT_RUNS = 9
# So many runs at the start of a history may have been lucky.
_LUCKY_RUNS = 2
# Of the runs before a change, so many are looked at.
_WINDOW = 30
# A level that the host has left for this many runs is over.
_LONG_GONE = 8
# A run may be this much faster by luck alone. In a short history, any run may thus be the one that shows the level.
_LUCK, _SHORT_HISTORY = math.log(1.4), 4
_LEAST_SHARE = 0.15
# What it takes for a level above the host's present one to count. Disturbed runs hardly ever agree this often.
SURE_RUNS, SURE_SHARE = 3, 0.25
_LEAST_RAMP_RUNS = 4
_MOST_RAMP_CORNERS = 40


class Pattern(NamedTuple):
    """How the runs lie on either side of a rise."""

    # How far each earlier run is above the level before the rise.
    earlier: Sequence[float]
    high_before: int
    runs_after: int
    low_after: int
    # The number of places at which it could have been found.
    places: int = 1


# How likely it is that a rise is only a mode that the history had not shown.
Excuse = Callable[[Shift, Pattern], float]


class LevelStep(NamedTuple):
    """A shift within a series, and the positions that it rests on."""

    shift: Shift
    before: Sequence[int]
    after: Sequence[int]
    last_good: int
    first_bad: int
    # How many runs in a row, up to the last, have been raised.
    bad_runs: int = 1


def latest_step(series: Sequence[float], runs: Sequence[Sample], threshold: Threshold, excuse: Excuse) -> LevelStep:
    """The latest rise that clears the threshold, or else the likeliest; failing both, the last value's shift."""
    noise, last = noise_of_history(series[:-1], threshold), len(series) - 1
    if not _may_have_risen(series, threshold.smallest):
        # After a speed-up or a drift, the recent runs are the fair reference.
        recent = range(last)[-_RECENT_RUNS:]
        shift = shift_between([series[place] for place in recent], series[-1:], noise, threshold)
        return LevelStep(shift._replace(chance=1.0), recent, [last], last - 1, last)
    history, steps = _History(series, runs, noise, threshold, excuse), []
    for step in history.steps():
        if step.shift.slower:
            return history.whole_rise(step)
        steps.append(step)
    return min(steps, key=lambda step: (not step.shift.stands_out, step.shift.chance))


def _may_have_risen(series: Sequence[float], smallest: float) -> bool:
    """Whether the series may hold a rise. This cheap test spares most hosts the search."""
    past = [value for value in series[:-1] if value < series[-1] + smallest]
    if not past or series[-1] - min(past) < smallest / 2:
        return False
    sums = [0.0, *accumulate(past)]
    lowest = min((sums[end] - sums[max(0, end - _LONG_GONE)]) / min(end, _LONG_GONE) for end in range(1, len(sums)))
    return max(series[-1], median(series[-3:]), median(series[-_RECENT_RUNS:])) - lowest > 0.75 * smallest


@dataclass
class _History:
    series: Sequence[float]
    runs: Sequence[Sample]
    noise: Noise
    threshold: Threshold
    excuse: Excuse

    def steps(self) -> Iterator[LevelStep]:
        """The rises that may have led to the last run, latest first. That of the last run alone is always one."""
        last, newest = len(self.series) - 1, len(self._stretches) - 1
        stands_alone = self._stretches[newest] == [last]
        if stands_alone:
            yield self._dated(self._step(last, [last]), newest)
        first_to_try = newest - 1 if stands_alone else newest
        for index in range(first_to_try, 0, -1):
            could_rise = self._levels[-1] - self._levels[index - 1] > self.threshold.smallest / 3
            if could_rise and (step := self._lasting(index)):
                yield step
        if not stands_alone:
            yield self._dated(self._step(last, [last]), newest)

    def whole_rise(self, step: LevelStep) -> LevelStep:
        """Widens a step that is part of a steady creep to the whole of that creep."""
        ends = list(accumulate(map(len, self._stretches)))
        found = ramp(self._signal, ends, _SPLIT_DEVIATIONS**2)
        if not found:
            return step
        before, after = self._kept[: found[0] + 1][-_WINDOW:], self._kept[found[1] :]
        old, new = ([self.series[place] for place in side] for side in (before, after))
        shift = shift_between(old, new, self.noise, self.threshold)._replace(chance=step.shift.chance)
        if shift.size <= step.shift.size:
            return step
        return LevelStep(shift, before, after, before[-1], before[-1] + 1, self._bad_runs(shift))

    def _lasting(self, index: int) -> LevelStep | None:
        """The rise with which that stretch begins, unless the host has since been back down, or it was luck."""
        onset = self._stretches[index][0]
        step = self._step(onset, self._stretches[-1])
        shift, since, returned = step.shift, len(self.series) - onset, self._returned(index, step.shift)
        is_raised = self._levels[index] >= shift.before + self.threshold.smallest / 3 and self._bad_runs(shift)
        returns_allowed = 1 + since // 20 if since >= 5 else 0
        if not (shift.matters and is_raised) or returned > returns_allowed:
            return None
        fast_runs = sum(value < shift.before + shift.size / 2 for value in self.series[:onset])
        is_unexplained = shift.size < _LUCK and len({*self._setups[: onset + 1]}) == 1
        if fast_runs <= _LUCKY_RUNS and since > fast_runs and is_unexplained:
            return None
        return self._dated(step, index, returned)

    def _returned(self, index: int, shift: Shift) -> int:
        """How many runs since that stretch began were back down on the old level."""
        smallest, levels = self.threshold.smallest, self._levels[index:]
        returned = 0
        for runs, level, highest in zip(self._stretches[index:], levels, accumulate(levels, max)):
            margin = shift.size / 2 if level < highest - smallest else smallest / 3
            if level < shift.before + margin:
                returned += len(runs)
        return returned

    def _step(self, onset: int, after: Sequence[int]) -> LevelStep:
        start, level = max(0, onset - _WINDOW), median(self.series[place] for place in after)
        window = slice(start, onset)
        now, lucky = (level, self._setups[-1]), self.threshold.of_one_host
        members = upper_level(self.series[window], self._setups[window], now, self._width, lucky=lucky)
        before = [start + place for place in members]
        error = error_of(self.noise, len(before), len(after))
        shift = shift_of(fmean([self.series[place] for place in before]), level, error, self.noise, self.threshold)
        return LevelStep(shift, before, after, onset - 1, onset)

    def _dated(self, step: LevelStep, index: int, returned: int = 0) -> LevelStep:
        """Weighs a rise against chance, and takes its start back over the runs that were raised already."""
        shift, runs = step.shift, len(self.series)
        if not shift.matters:
            return step
        window = self.series[max(0, step.first_bad - _WINDOW) : step.first_bad]
        # A rise that began earlier was the best of many places to look.
        if len(step.after) > 1:
            shift = shift._replace(chance=min(shift.chance * runs, 1.0))
        if min(window) > shift.before - 1.5 * self._width:
            high = sum(abs(value - shift.after) <= 1.5 * self._width for value in window)
            earlier = [value - shift.before for value in window]
            shift = shift.excused(self.excuse(shift, Pattern(earlier, high, runs - step.first_bad, returned, runs)))
        before, after = ([self.runs[place] for place in side] for side in (step.before, step.after))
        if came_under_load(before, after):
            shift = shift.excused_by_load()
        raised = shift.before + shift.size / 2
        first_bad = step.first_bad
        if self._levels[index] > raised:
            while index > 1 and self._levels[index - 1] > raised:
                index -= 1
            first_bad = self._stretches[index][0] or first_bad
        first_bad = self._at_recorded_change(first_bad)
        last_good = max(place for place in self._kept if place < first_bad)
        return LevelStep(shift, step.before, step.after, last_good, first_bad, self._bad_runs(shift))

    def _at_recorded_change(self, first_bad: int) -> int:
        """Moves the start of a rise on to the next run, if only that has a change. One disturbed run misdates it."""
        setups = self._setups[first_bad - 1 : first_bad + 2]
        if len(setups) == 3 and setups[0] == setups[1] != setups[2]:
            is_on_the_level = abs(self.series[first_bad] - median(self.series[first_bad + 1 :])) <= self._width
            return first_bad if is_on_the_level else first_bad + 1
        return first_bad

    def _bad_runs(self, shift: Shift) -> int:
        raised = shift.before + min(shift.size / 2, self.threshold.smallest)
        return next((count for count, value in enumerate(reversed(self.series)) if value <= raised), len(self.series))

    @cached_property
    def _setups(self) -> list[Hashable]:
        return [one.facts for one in self.runs]

    @cached_property
    def _width(self) -> float:
        return max(_SPLIT_DEVIATIONS * self.noise.deviation, self.threshold.smallest / 2)

    @cached_property
    def _kept(self) -> list[int]:
        """The positions of the runs, less those that stand above both neighbours and so were disturbed."""
        spike, series = OUTLIER_DEVIATIONS * self.noise.deviation, self.series
        inner = range(1, len(series) - 1)
        calm = (place for place in inner if series[place] - max(series[place - 1], series[place + 1]) < spike)
        return [0, *calm, len(series) - 1]

    @cached_property
    def _signal(self) -> Values:
        return np.array([self.series[place] / self.noise.deviation for place in self._kept])

    @cached_property
    def _stretches(self) -> list[list[int]]:
        """Positions, split at the change points."""
        ends = ruptures.KernelCPD(kernel="linear", min_size=1).fit_predict(self._signal, pen=_SPLIT_DEVIATIONS**2)
        return [self._kept[start:end] for start, end in zip([0, *ends], ends)]

    @cached_property
    def _levels(self) -> list[float]:
        return [median(self.series[place] for place in stretch) for stretch in self._stretches]


def upper_level(
    values: Sequence[float], setups: Sequence[Hashable], now: tuple[float, Hashable], width: float, *, lucky: bool
) -> list[int]:
    """The positions of the runs on the highest level that the host keeps coming back to. A rare run is no level.

    Values within `width` of a level are on it. A setup is all that was recorded of a run.
    """
    ceiling = now[0] + 0.75 * width
    recurring = max(2, math.ceil(_LEAST_SHARE * len(values)))
    tried = math.inf
    for top in sorted(values, reverse=True):
        needed = 1 if lucky and len(values) <= _SHORT_HISTORY and top - min(values) < _LUCK else recurring
        if top > tried or sum(top - 1.5 * width <= value <= top for value in values) < needed:
            continue
        level, members = _settled(values, top, width)
        tried = min(top, level - width)
        episodes = 1 + sum(later - earlier > 1 for earlier, later in zip(members, members[1:]))
        lower = [place for place, value in enumerate(values) if value < level - width]
        is_sure = episodes > 1 and len(members) >= max(SURE_RUNS, SURE_SHARE * len(values))
        is_sure = is_sure and fmean([(values[place] - level) ** 2 for place in members]) < (width / 2) ** 2
        is_over = episodes == 1 and sum(place > members[-1] for place in lower) >= _LONG_GONE
        # As when a slow kernel was rolled back and is now here again.
        is_explained = bool(lower) and all(setups[place] == now[1] for place in members)
        is_explained = is_explained and all(setups[place] != now[1] for place in lower) and lower[-1] > members[-1]
        if len(members) >= needed and (level <= ceiling or is_sure) and not is_over and not is_explained:
            return members
    return [place for place, value in enumerate(values) if value <= ceiling + width] or list(range(len(values)))


def _settled(values: Sequence[float], top: float, width: float) -> tuple[float, list[int]]:
    """From the highest value down to the middle of the nearest crowd."""
    members = [place for place, value in enumerate(values) if top - 1.5 * width <= value <= top]
    for _step in range(6):
        level = fmean([values[place] for place in members])
        earlier, members = members, [place for place, value in enumerate(values) if abs(value - level) <= width]
        if members in (earlier, []):
            return level, earlier
    return level, members


def ramp(signal: Values, ends: Sequence[int], penalty: float) -> tuple[int, int] | None:
    """Where a steady rise starts and ends, if that fits better than the steps at `ends`, each at that penalty."""
    if len(ends) < 3 or len(signal) <= _LEAST_RAMP_RUNS:
        return None
    as_steps = sum(float(np.var(part)) * len(part) for part in np.split(signal, ends[:-1])) + penalty * (len(ends) - 1)
    corners = np.unique(np.linspace(0, len(signal) - 1, _MOST_RAMP_CORNERS).round().astype(int))
    starts, stops = (corners[side] for side in np.nonzero(corners[:, None] + _LEAST_RAMP_RUNS <= corners))
    shapes = np.clip(np.arange(len(signal)), starts[:, None], stops[:, None]).astype(float)
    shapes -= shapes.mean(axis=1, keepdims=True)
    centred = signal - signal.mean()
    explained = np.maximum(shapes @ centred, 0) ** 2 / (shapes**2).sum(axis=1)
    # A corner inside the history must earn its place.
    misfit = centred @ centred - explained + penalty / 2 * ((starts > 0).astype(int) + (stops < len(signal) - 1))
    best = int(np.argmin(misfit))
    if misfit[best] + penalty < as_steps:
        return int(starts[best]), int(stops[best])
    return None
