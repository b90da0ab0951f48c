"""Is one level higher than another, given the noise between runs? All values are logarithms."""

from __future__ import annotations

import math
from statistics import median
from typing import NamedTuple, Sequence

from scipy.special import ndtr, stdtr

# A pass must rule out a slowdown of this size, or of twice the smallest that matters.
_RULED_OUT = math.log(1.2)
# The usual noise counts as this many runs of evidence, so that three lucky runs do not make a hair trigger.
_USUAL_NOISE_RUNS = 8
OUTLIER_DEVIATIONS = 3.5
_MAD_TO_DEVIATION = 1.4826
_RECENT_RUNS = 20
# By chance, under one host in 100 looks this much noisier than its group.
_NOISIER = 1.35
# The spread of what load may add for good, where work comes to run on the other half of a core.
_SHIFT_BY_LOAD = 0.12


class Noise(NamedTuple):
    deviation: float
    freedom: float


class Threshold(NamedTuple):
    """What a shift must clear."""

    smallest: float
    false_alarms: float
    usual_noise: float
    # Noise that is known from elsewhere, and that a quiet history cannot argue away.
    least_noise: float = 0.0
    # What the histories of the host's group show together.
    pooled: Noise | None = None
    # One host's few runs may nearly all have been lucky. The median of several hosts is not.
    of_one_host: bool = False


class Shift(NamedTuple):
    before: float
    after: float
    error: float
    # How likely a rise of this size is where nothing has changed.
    chance: float
    threshold: Threshold
    # Whether noise alone could not explain it, though a second mode or new load may.
    stands_out: bool = False

    def excused(self, chance: float) -> Shift:
        """Adds the chance of another explanation."""
        return self._replace(chance=min(self.chance + chance, 1.0), stands_out=self.stands_out or self.slower)

    def excused_by_load(self) -> Shift:
        return self.excused(float(ndtr(-self.size / _SHIFT_BY_LOAD)))

    @property
    def size(self) -> float:
        return self.after - self.before

    @property
    def matters(self) -> bool:
        return self.size > self.threshold.smallest

    @property
    def slower(self) -> bool:
        return self.matters and self.chance <= self.threshold.false_alarms

    @property
    def steady(self) -> bool:
        return not self.slower and self.size + 2 * self.error < self._ruled_out

    @property
    def is_precise(self) -> bool:
        """Whether an unchanged host would nearly always be found steady."""
        return 4 * self.error < self._ruled_out

    @property
    def _ruled_out(self) -> float:
        return max(_RULED_OUT, 1.9 * self.threshold.smallest)


def shift_of(before: float, after: float, error: float, noise: Noise, threshold: Threshold) -> Shift:
    size = after - before
    chance = float(stdtr(noise.freedom, -size / error)) if size > threshold.smallest else 1.0
    return Shift(before, after, error, chance, threshold)


def error_of(noise: Noise, before: int, after: int) -> float:
    return noise.deviation * math.sqrt(1 / before + 1 / after)


def shift_between(before: Sequence[float], after: Sequence[float], noise: Noise, threshold: Threshold) -> Shift:
    return shift_of(median(before), median(after), error_of(noise, len(before), len(after)), noise, threshold)


def noise_within(sets: Sequence[Sequence[float]], threshold: Threshold) -> Noise:
    """The spread of values about the medians of their own sets."""
    residuals = [value - middle for values in sets for middle in [median(values)] for value in values]
    return _noise(residuals, len(sets), threshold)


def noise_of_history(past: Sequence[float], threshold: Threshold) -> Noise:
    """The noise about a level, whichever level each run is on. It is the group's, unless the host is noisier."""
    pooled, recent = threshold.pooled, past[-_RECENT_RUNS:]
    if pooled:
        threshold = threshold._replace(usual_noise=pooled.deviation)
    ordinary = _NOISIER * max(threshold.usual_noise, threshold.least_noise)
    own = noise_within([recent], threshold)
    if own.deviation > ordinary:
        # A step inflates the spread about the median, and two modes the differences of neighbours as well.
        differences = [(later - earlier) / math.sqrt(2) for earlier, later in zip(recent, recent[1:])]
        in_modes = noise_within(_halves(recent), threshold)
        own = min(own, _noise(differences, 0, threshold))
        if in_modes.deviation <= ordinary:
            own = min(own, in_modes)
    return pooled if pooled and own.deviation <= ordinary else own


def _halves(values: Sequence[float]) -> list[list[float]]:
    ordered, outermost = sorted(values), len(values) // 6
    middle = (ordered[outermost] + ordered[-1 - outermost]) / 2
    halves = [value for value in values if value <= middle], [value for value in values if value > middle]
    return [half for half in halves if half]


def _noise(residuals: Sequence[float], fitted: int, threshold: Threshold) -> Noise:
    scale = max(threshold.usual_noise, _MAD_TO_DEVIATION * median(map(abs, residuals or [0.0])))
    squares = [residual**2 for residual in residuals if abs(residual) <= OUTLIER_DEVIATIONS * scale]
    freedom = max(len(squares) - fitted, 0) + _USUAL_NOISE_RUNS
    deviation = math.sqrt((sum(squares) + _USUAL_NOISE_RUNS * threshold.usual_noise**2) / freedom)
    return Noise(max(deviation, threshold.least_noise), freedom)
