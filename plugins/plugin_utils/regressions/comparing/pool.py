"""What a group's hosts tell together, which one short history cannot: their noise, and whether they have two modes."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc, ndtr

from ..samples import Call, Sample, Values, all_calls, known, row_medians, table
from ..stats.shifts import Noise, Shift, Threshold, noise_within
from ..stats.steps import SURE_RUNS, SURE_SHARE, Pattern
from .subjects import Subject, subjects_of

_AGREE_DEVIATIONS = 2.8
# Disturbed runs pass for a mode on about one host in 1,000, so a large group must show more than two.
_LEAST_FLIPPING, _HOSTS_FOR_ONE_MORE = 2, 750
_RECENT_RUNS = 20
# More hosts than this would add time, and hardly any knowledge.
_MOST_HOSTS = 1000
_ENOUGH_DIFFERENCES = 20
# With fewer hosts than this, a group cannot tell by itself whether such hosts flip.
_ENOUGH_HOSTS = 30
# The deviation of the normal values within 2.5 and within 3 deviations of their mean.
_CORE_AT_2_5, _CORE_AT_3 = 0.9546, 0.9866
# Differences overlap, and the largest are left out.
_FREEDOM_OF_A_DIFFERENCE = 0.5
# So many hosts and runs can show that hosts flip equally often: their shares vary little more than a coin's would.
_ENOUGH_TO_AGREE, _RUNS_TO_AGREE, _MOST_DISPERSION = 40, 18, 1.4
# A host that is seldom on its lower level says nothing of how long one may stay there.
_SELDOM_LOW = 0.75
# Allows for hosts that flip and have not been found to, and for a share that is overrated.
_UNSEEN_FLIPS = 4
_HIDDEN_SHARE, _LARGEST_HIDDEN = 0.25, math.log(1.6)


class Flips(NamedTuple):
    """For each host that flips: how far, and in which share of its runs it is on the upper level."""

    sizes: Values
    shares: Values
    runs: Values
    # All hosts, steady ones included.
    hosts: int
    width: float

    def chance(self, shift: Shift, pattern: Pattern) -> float:
        """The chance that a host of this group would show that pattern of runs without having changed."""
        alike = np.abs(self.sizes - shift.size) < 1.4 * self.width
        if alike.sum() < _LEAST_FLIPPING + self.hosts // _HOSTS_FOR_ONE_MORE:
            return 0.0
        often_low = alike & (self.shares <= _SELDOM_LOW)
        if pattern.earlier and self._agree(often_low):
            of_the_rest = self._chance_at_own_shares(alike & ~often_low, pattern)
            return self._chance_at_one_share(often_low, pattern) + of_the_rest
        return self._chance_at_own_shares(alike, pattern)

    def _chance_at_own_shares(self, chosen: NDArray[np.bool_], pattern: Pattern) -> float:
        """Each host's own share errs, and so stands in for hosts that are high too seldom to be found."""
        shares = self.shares[chosen]
        low_before = bdtr(pattern.high_before, len(pattern.earlier), shares) if pattern.earlier else 1.0
        high_after = bdtr(pattern.low_after, pattern.runs_after, 1 - shares)
        return pattern.places * float(np.sum(low_before * high_after)) / self.hosts

    def chance_of_crowd(self, shift: Shift, high: int, hosts: int) -> float:
        """The chance that so many of these hosts would be on their upper level at once."""
        shares = self.shares[self.sizes + self.width > shift.size]
        return float(bdtrc(high - 1, hosts, shares.sum() / self.hosts)) if len(shares) >= _LEAST_FLIPPING else 0.0

    def _agree(self, chosen: NDArray[np.bool_]) -> bool:
        if chosen.sum() < _ENOUGH_TO_AGREE or np.median(self.runs[chosen]) < _RUNS_TO_AGREE:
            return False
        shares = self.shares[chosen]
        as_coins = shares.mean() * (1 - shares.mean()) / self.runs[chosen]
        return bool(np.mean((shares - shares.mean()) ** 2 / as_coins) < _MOST_DISPERSION)

    def _chance_at_one_share(self, chosen: NDArray[np.bool_], pattern: Pattern) -> float:
        """As `chance`, where all hosts flip alike. A high run counts for less the further it is from their level."""
        share, size = float(self.shares[chosen].mean()), float(self.sizes[chosen].mean())
        deviation = math.hypot(self.width / _AGREE_DEVIATIONS, self.sizes[chosen].std())
        calm = [rise for rise in pattern.earlier if rise < size + _AGREE_DEVIATIONS * deviation]
        offsets = [abs(rise - size) / deviation for rise in calm if rise > size / 2]
        low_before = float(bdtr(len(offsets), len(calm), share))
        if offsets:
            fewer = float(bdtr(len(offsets) - 1, len(calm), share))
            low_before = fewer + (low_before - fewer) * float(2 * ndtr(-min(offsets))) ** len(offsets)
        high_after = float(bdtr(pattern.low_after, pattern.runs_after, 1 - share))
        places = pattern.places if pattern.runs_after > 1 else 1
        return _UNSEEN_FLIPS * places * low_before * high_after * int(chosen.sum()) / self.hosts


NO_FLIPS = Flips(np.empty(0), np.empty(0), np.empty(0), 1, 0.0)


def chance_of_hidden_mode(shift: Shift, pattern: Pattern) -> float:
    """As `Flips.chance`, for a host under load. Its noise hides two levels, so some hosts are taken to have them."""
    if shift.size > _LARGEST_HIDDEN:
        return 0.0
    high = sum(rise > shift.size / 2 for rise in pattern.earlier)
    as_coins = bdtr(high, len(pattern.earlier), 0.5) * bdtr(pattern.low_after, pattern.runs_after, 0.5)
    return _HIDDEN_SHARE * pattern.places * float(as_coins)


def flips_in(scores: Values, deviation: float, smallest: float) -> Flips:
    """Finds the hosts that flip between two levels. `scores` has a row for each host and a column for each run."""
    width, measured = max(_AGREE_DEVIATIONS * deviation, smallest / 2), ~np.isnan(scores)
    agreeing = (np.abs(scores[:, :, None] - scores[:, None, :]) <= width).sum(axis=2)
    needed = np.maximum(SURE_RUNS, SURE_SHARE * measured.sum(axis=1))
    upper = np.where(agreeing >= needed[:, None], scores, -np.inf).max(axis=1)
    for _step in range(3):
        high = np.abs(scores - upper[:, None]) <= width
        upper = _means(scores, high)
    low = scores < (upper - max(1.3 * width, smallest))[:, None]
    # A slowdown that came and went switches twice, and one that lasts is no evidence of a mode.
    came_down = np.cumsum(low[:, ::-1], axis=1)[:, ::-1] > 0
    recurs = (_switches(high, low) >= 3) & ((high & came_down).sum(axis=1) >= SURE_RUNS)
    # Nothing but a mode or luck makes a single run faster.
    flipping = (high.sum(axis=1) >= needed) & (recurs | (low.sum(axis=1) == 1))
    runs = (high | low).sum(axis=1)[flipping]
    return Flips((upper - _means(scores, low))[flipping], high.sum(axis=1)[flipping] / runs, runs, len(scores), width)


def _means(scores: Values, chosen: NDArray[np.bool_]) -> Values:
    counts = chosen.sum(axis=1)
    return np.where(counts > 0, np.where(chosen, scores, 0).sum(axis=1) / np.maximum(counts, 1), np.nan)


def _switches(high: NDArray[np.bool_], low: NDArray[np.bool_]) -> Values:
    switches, side = np.zeros(len(high)), np.zeros(len(high))
    for now in (high.astype(int) - low).T:
        switches += now * side < 0
        side = np.where(now == 0, side, now)
    return switches


def spread_of(hosts: Sequence[Sample]) -> float:
    """The standard deviation of the clocksource calls' cost among hosts, not counting outliers."""
    calls = all_calls(hosts)
    if not calls:
        return 0.0
    costs = table(hosts, calls)
    scores = known(subjects_of(calls)[0].scores(costs - row_medians(costs.T))).tolist()
    return noise_within([scores], Threshold(0, 0, usual_noise=0.01)).deviation if len(scores) > 2 else 0.0


class Pool:
    """The recent histories of some hosts, up to the judged run. A small group uses the `wider` pool's modes."""

    def __init__(self, histories: Sequence[Sequence[Sample]], wider: Pool | None = None) -> None:
        self._histories = histories[:: math.ceil(len(histories) / _MOST_HOSTS) or 1]
        self._wider = wider if len(histories) < _ENOUGH_HOSTS else None
        self._noises: dict[object, Noise | None] = {}
        self._flips: dict[object, Flips] = {}

    def noise(self, subject: Subject) -> Noise | None:
        """The noise from one run of a host to its next, on the same level."""
        if subject.key not in self._noises:
            sizes = np.abs(known(np.diff(self._scores(subject)[:, :-1]).ravel())) / math.sqrt(2)
            self._noises[subject.key] = _core(sizes, subject.usual_noise / 3)
        return self._noises[subject.key]

    def flips(self, subject: Subject) -> Flips:
        if self._wider:
            return self._wider.flips(subject)
        if subject.key not in self._flips:
            noise = self.noise(subject)
            found = flips_in(self._scores(subject), noise.deviation, subject.smallest) if noise else NO_FLIPS
            self._flips[subject.key] = found
        return self._flips[subject.key]

    def _scores(self, subject: Subject) -> Values:
        """The subject's scores, with a row for each host and a column for each run."""
        calls, excess = self._excess
        own = next((one for one in subjects_of(calls) if one.key == subject.key), None)
        return own.scores(excess).reshape(-1, _RECENT_RUNS) if own else np.empty((0, _RECENT_RUNS))

    @cached_property
    def _excess(self) -> tuple[tuple[Call, ...], Values]:
        recent = [[one for one in history[-2 * _RECENT_RUNS :] if one.calls] for history in self._histories]
        recent = [history[-_RECENT_RUNS:] for history in recent if len(history) > 2]
        calls = all_calls(sample for history in recent for sample in history)
        excess = np.full((len(recent), _RECENT_RUNS, len(calls)), math.nan)
        for rows, history in zip(excess, recent):
            rows[-len(history) :] = table(history, calls)
        flat = excess.reshape(len(recent) * _RECENT_RUNS, len(calls))
        return calls, flat - row_medians(flat.T)


def _core(sizes: Values, least: float) -> Noise | None:
    """The noise of the smallest sizes, so that steps, modes and disturbed runs stay outside, even as the majority."""
    if len(sizes) < _ENOUGH_DIFFERENCES:
        return None
    deviation = max(float(np.quantile(sizes, 0.25)) * 1.25, least)
    for reach, share in [(2.5, _CORE_AT_2_5)] * 12 + [(3, _CORE_AT_3)] * 2:
        core = sizes[sizes <= reach * deviation]
        deviation = max(math.sqrt(np.mean(core**2)) / share, least)
    return Noise(deviation, max(_FREEDOM_OF_A_DIFFERENCE * len(core), 8))
