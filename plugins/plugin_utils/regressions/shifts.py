"""The statistics: is a level higher than an earlier one, given the noise between runs? All values are logarithms."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import median
from typing import NamedTuple, Sequence

import numpy as np
import ruptures
from scipy.special import stdtrit

# A pass must rule out a slowdown of this size.
RULED_OUT = math.log(1.2)
# The usual noise counts as this many runs of evidence, so that three lucky runs do not make a hair trigger.
_USUAL_NOISE_RUNS = 8
_OUTLIER_DEVIATIONS = 3.5
_SPLIT_DEVIATIONS = 2.8
_RECENT_RUNS = 9
_MAD_TO_DEVIATION = 1.4826


class Threshold(NamedTuple):
    """What a shift must clear."""

    smallest: float
    false_alarms: float
    usual_noise: float
    # Noise that is known from elsewhere, and that a quiet history cannot argue away.
    least_noise: float = 0.0


class Noise(NamedTuple):
    deviation: float
    freedom: int


@dataclass(frozen=True)
class Shift:
    before: float
    after: float
    error: float
    limit: float

    @property
    def size(self) -> float:
        return self.after - self.before

    @property
    def slower(self) -> bool:
        return self.size > self.limit

    @property
    def steady(self) -> bool:
        return not self.slower and self.size + 2 * self.error < RULED_OUT


class Step(NamedTuple):
    """A shift within a series, and the positions that it rests on."""

    shift: Shift
    before: Sequence[int]
    after: Sequence[int]
    last_good: int
    first_bad: int


def noise_within(sets: Sequence[Sequence[float]], threshold: Threshold) -> Noise:
    """The spread of values about the medians of their own sets."""
    residuals = [value - middle for values in sets for middle in [median(values)] for value in values]
    return _noise(residuals, len(sets), threshold)


def shift_between(before: Sequence[float], after: Sequence[float], noise: Noise, threshold: Threshold) -> Shift:
    error = noise.deviation * math.sqrt(1 / len(before) + 1 / len(after))
    limit = max(threshold.smallest, _quantile(noise.freedom, threshold.false_alarms) * error)
    return Shift(median(before), median(after), error, limit)


def latest_step(series: Sequence[float], threshold: Threshold) -> Step:
    """The rise that led to the last value, however long ago; failing that, the last value against the recent ones."""
    past, latest = series[:-1], series[-1]
    noise = _noise_between_runs(past, threshold)
    if latest - min(past) > threshold.smallest / 2:
        rise = _lasting_rise(series, noise, threshold)
        if rise:
            return rise
    # After a speed-up or a drift, the recent runs are the fair reference.
    last = len(past)
    shift = shift_between(past[-_RECENT_RUNS:], [latest], noise, threshold)
    return Step(shift, range(last)[-_RECENT_RUNS:], [last], last - 1, last)


def _lasting_rise(series: Sequence[float], noise: Noise, threshold: Threshold) -> Step | None:
    stretches = _level_stretches(series, noise)
    levels = [[series[position] for position in stretch] for stretch in stretches]
    for index in reversed(range(len(levels) - 1)):
        # One fast run among slower ones is luck, not a level to hold a host to.
        if index and len(levels[index]) == 1:
            continue
        shift = shift_between(levels[index], levels[-1], noise, threshold)
        raised = shift.before + min(shift.size / 2, shift.limit)
        if shift.slower and series[-1] > raised:
            first = len(levels) - 1
            while median(levels[first - 1]) > raised:
                first -= 1
            return Step(shift, stretches[index], stretches[-1], stretches[first - 1][-1], stretches[first][0])
    return None


def _level_stretches(series: Sequence[float], noise: Noise) -> list[list[int]]:
    """Positions, split at the change points. A run that stands above both of its neighbours was disturbed."""
    spike = _OUTLIER_DEVIATIONS * noise.deviation
    kept = [
        position
        for position, value in enumerate(series)
        if position in (0, len(series) - 1) or value - max(series[position - 1], series[position + 1]) < spike
    ]
    signal = np.array([series[position] for position in kept]) / noise.deviation
    ends = ruptures.KernelCPD(kernel="linear", min_size=1).fit_predict(signal, pen=_SPLIT_DEVIATIONS**2)
    return [kept[start:end] for start, end in zip([0, *ends], ends)]


def _noise_between_runs(past: Sequence[float], threshold: Threshold) -> Noise:
    """A step inflates the spread about the median, and a disturbed run the differences of neighbours: take the less."""
    differences = [(later - earlier) / math.sqrt(2) for earlier, later in zip(past, past[1:])]
    return min(noise_within([past], threshold), _noise(differences, 0, threshold))


def _noise(residuals: Sequence[float], fitted: int, threshold: Threshold) -> Noise:
    scale = max(threshold.usual_noise, _MAD_TO_DEVIATION * median(map(abs, residuals or [0.0])))
    squares = [residual**2 for residual in residuals if abs(residual) <= _OUTLIER_DEVIATIONS * scale]
    freedom = max(len(squares) - fitted, 0) + _USUAL_NOISE_RUNS
    deviation = math.sqrt((sum(squares) + _USUAL_NOISE_RUNS * threshold.usual_noise**2) / freedom)
    return Noise(max(deviation, threshold.least_noise), freedom)


@lru_cache(maxsize=4096)
def _quantile(freedom: int, false_alarms: float) -> float:
    return float(stdtrit(freedom, 1 - false_alarms))
