"""Hosts that flip between two levels. Where some do, another's first run at the upper one proves little."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc

from .levels import SURE_RUNS, SURE_SHARE
from .samples import Values
from .shifts import Shift
from .steps import Pattern

_AGREE_DEVIATIONS = 2.8
# Disturbed runs pass for a mode on about one host in 1,000, so a large group must show more than two.
_LEAST_HOSTS, _HOSTS_FOR_ONE_MORE = 2, 750


class Flips(NamedTuple):
    """For each host that flips: how far, and in which share of its runs it is on the upper level."""

    sizes: Values
    shares: Values
    # All hosts, steady ones included.
    hosts: int
    width: float

    def chance(self, shift: Shift, pattern: Pattern) -> float:
        """That a host of this group would show that pattern of runs without having changed."""
        shares = self._shares_like(shift)
        low_before = bdtr(pattern.high_before, pattern.runs_before, shares) if pattern.runs_before else 1.0
        return float(np.sum(low_before * bdtr(pattern.low_after, pattern.runs_after, 1 - shares)) / self.hosts)

    def chance_of_crowd(self, shift: Shift, high: int, hosts: int) -> float:
        """That so many of these hosts would be on their upper level at once."""
        shares = self.shares[self.sizes + self.width > shift.size]
        return float(bdtrc(high - 1, hosts, shares.sum() / self.hosts)) if len(shares) >= _LEAST_HOSTS else 0.0

    def _shares_like(self, shift: Shift) -> Values:
        shares = self.shares[np.abs(self.sizes - shift.size) < 1.4 * self.width]
        return shares if len(shares) >= _LEAST_HOSTS + self.hosts // _HOSTS_FOR_ONE_MORE else shares[:0]


NO_FLIPS = Flips(np.empty(0), np.empty(0), 1, 0.0)


def flips_in(scores: Values, deviation: float, smallest: float) -> Flips:
    """`scores` has a row for each host and a column for each run, with NaN where there is none."""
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
    shares = high.sum(axis=1)[flipping] / (high | low).sum(axis=1)[flipping]
    return Flips((upper - _means(scores, low))[flipping], shares, len(scores), width)


def _means(scores: Values, chosen: NDArray[np.bool_]) -> Values:
    counts = chosen.sum(axis=1)
    return np.where(counts > 0, np.where(chosen, scores, 0).sum(axis=1) / np.maximum(counts, 1), np.nan)


def _switches(high: NDArray[np.bool_], low: NDArray[np.bool_]) -> Values:
    switches, side = np.zeros(len(high)), np.zeros(len(high))
    for now in (high.astype(int) - low).T:
        switches += now * side < 0
        side = np.where(now == 0, side, now)
    return switches
