"""The rise in a history that led to its last value, however long ago. All values are logarithms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import fmean, median
from typing import Callable, Hashable, Iterator, NamedTuple, Sequence

import numpy as np
import ruptures

from .creep import ramp
from .levels import LONG_GONE, LUCK, WINDOW, upper_level
from .samples import Values
from .shifts import OUTLIER_DEVIATIONS, Noise, Shift, Threshold, error_of, noise_of_history, shift_between, shift_of

_SPLIT_DEVIATIONS = 2.8
_RECENT_RUNS = 9
# So many runs at the start of a history may have been lucky.
_LUCKY_RUNS = 2


class Pattern(NamedTuple):
    """How the runs lie on either side of a rise."""

    runs_before: int
    high_before: int
    runs_after: int
    low_after: int


# How likely it is that a rise is only a mode that the history had not shown.
Excuse = Callable[[Shift, Pattern], float]


class Step(NamedTuple):
    """A shift within a series, and the positions that it rests on."""

    shift: Shift
    before: Sequence[int]
    after: Sequence[int]
    last_good: int
    first_bad: int
    # How many runs in a row, up to the last, have been raised.
    bad_runs: int = 1


def latest_step(series: Sequence[float], setups: Sequence[Hashable], threshold: Threshold, excuse: Excuse) -> Step:
    """The latest rise that clears the threshold, or else the likeliest; failing both, the last value's shift."""
    noise, last = noise_of_history(series[:-1], threshold), len(series) - 1
    if not _may_have_risen(series, threshold.smallest):
        # After a speed-up or a drift, the recent runs are the fair reference.
        recent = range(last)[-_RECENT_RUNS:]
        shift = shift_between([series[place] for place in recent], series[-1:], noise, threshold)
        return Step(shift._replace(chance=1.0), recent, [last], last - 1, last)
    history, steps = _History(series, setups, noise, threshold, excuse), []
    for step in history.steps():
        if step.shift.slower:
            return history.whole_rise(step)
        steps.append(step)
    return min(steps, key=lambda step: step.shift.chance)


def _may_have_risen(series: Sequence[float], smallest: float) -> bool:
    """A cheap test that spares most hosts the search."""
    past = [value for value in series[:-1] if value < series[-1] + smallest]
    if not past or series[-1] - min(past) < smallest / 2:
        return False
    sums = [0.0, *accumulate(past)]
    lowest = min((sums[end] - sums[max(0, end - LONG_GONE)]) / min(end, LONG_GONE) for end in range(1, len(sums)))
    return max(series[-1], median(series[-3:]), median(series[-_RECENT_RUNS:])) - lowest > 0.75 * smallest


@dataclass
class _History:
    series: Sequence[float]
    setups: Sequence[Hashable]
    noise: Noise
    threshold: Threshold
    excuse: Excuse

    def steps(self) -> Iterator[Step]:
        """Latest first. That of the last run alone is always among them."""
        last, newest = len(self.series) - 1, len(self._stretches) - 1
        stands_alone = self._stretches[newest] == [last]
        if stands_alone:
            yield self._dated(self._step(last, [last]), newest)
        for index in range(newest - stands_alone, 0, -1):
            could_rise = self._levels[-1] - self._levels[index - 1] > self.threshold.smallest / 3
            if could_rise and (step := self._lasting(index)):
                yield step
        if not stands_alone:
            yield self._dated(self._step(last, [last]), newest)

    def whole_rise(self, step: Step) -> Step:
        """A creep is one rise, from where it began."""
        ends = list(accumulate(map(len, self._stretches)))
        found = ramp(self._signal, ends, _SPLIT_DEVIATIONS**2)
        if not found:
            return step
        before, after = self._kept[: found[0] + 1][-WINDOW:], self._kept[found[1] :]
        old, new = ([self.series[place] for place in side] for side in (before, after))
        shift = shift_between(old, new, self.noise, self.threshold)._replace(chance=step.shift.chance)
        if shift.size <= step.shift.size:
            return step
        return Step(shift, before, after, before[-1], before[-1] + 1, self._bad_runs(shift))

    def _lasting(self, index: int) -> Step | None:
        """The rise with which that stretch begins, unless the host has since been back down, or it was luck."""
        onset = self._stretches[index][0]
        step = self._step(onset, self._stretches[-1])
        shift, since, returned = step.shift, len(self.series) - onset, self._returned(index, step.shift)
        is_raised = self._levels[index] >= shift.before + self.threshold.smallest / 3 and self._bad_runs(shift)
        if not (shift.matters and is_raised) or returned > (since >= 5) + since // 20:
            return None
        fast_runs = sum(value < shift.before + shift.size / 2 for value in self.series[:onset])
        is_unexplained = shift.size < LUCK and len({*self.setups[: onset + 1]}) == 1
        if fast_runs <= _LUCKY_RUNS and since > fast_runs and is_unexplained:
            return None
        return self._dated(step, index, returned)

    def _returned(self, index: int, shift: Shift) -> int:
        """How many runs since that stretch began were back down on the old level."""
        smallest, levels = self.threshold.smallest, self._levels[index:]
        return sum(
            len(runs)
            for runs, level, highest in zip(self._stretches[index:], levels, accumulate(levels, max))
            if level < shift.before + (shift.size / 2 if level < highest - smallest else smallest / 3)
        )

    def _step(self, onset: int, after: Sequence[int]) -> Step:
        start, level = max(0, onset - WINDOW), median(self.series[place] for place in after)
        window = slice(start, onset)
        now, lucky = (level, self.setups[-1]), self.threshold.of_one_host
        members = upper_level(self.series[window], self.setups[window], now, self._width, lucky=lucky)
        before = [start + place for place in members]
        error = error_of(self.noise, len(before), len(after))
        shift = shift_of(fmean([self.series[place] for place in before]), level, error, self.noise, self.threshold)
        return Step(shift, before, after, onset - 1, onset)

    def _dated(self, step: Step, index: int, returned: int = 0) -> Step:
        """Weighs a rise against chance, and takes its start back over the runs that were raised already."""
        shift, runs = step.shift, len(self.series)
        if not shift.matters:
            return step
        window = self.series[max(0, step.first_bad - WINDOW) : step.first_bad]
        # A rise that began earlier was the best of many places to look.
        chance = shift.chance * (runs if len(step.after) > 1 else 1)
        if min(window) > shift.before - 1.5 * self._width:
            high = sum(abs(value - shift.after) <= 1.5 * self._width for value in window)
            chance += runs * self.excuse(shift, Pattern(len(window), high, runs - step.first_bad, returned))
        raised = shift.before + shift.size / 2
        first_bad = step.first_bad
        if self._levels[index] > raised:
            while index > 1 and self._levels[index - 1] > raised:
                index -= 1
            first_bad = self._stretches[index][0] or first_bad
        last_good = max(place for place in self._kept if place < first_bad)
        shift = shift._replace(chance=min(chance, 1.0))
        return Step(shift, step.before, step.after, last_good, first_bad, self._bad_runs(shift))

    def _bad_runs(self, shift: Shift) -> int:
        raised = shift.before + min(shift.size / 2, self.threshold.smallest)
        return next((count for count, value in enumerate(reversed(self.series)) if value <= raised), len(self.series))

    @cached_property
    def _width(self) -> float:
        return max(_SPLIT_DEVIATIONS * self.noise.deviation, self.threshold.smallest / 2)

    @cached_property
    def _kept(self) -> list[int]:
        """A run that stands above both of its neighbours was disturbed."""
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
