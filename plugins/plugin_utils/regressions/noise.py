"""What a group's hosts tell about noise together, which one short history cannot."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Sequence

import numpy as np

from .modes import NO_FLIPS, Flips, flips_in
from .samples import Call, Sample, Values, all_calls, known, row_medians, table
from .shifts import Noise, Threshold, noise_within
from .subjects import Subject, subjects_of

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


def spread_of(hosts: Sequence[Sample]) -> float:
    """The standard deviation of the clocksource calls' cost among hosts, not counting outliers."""
    calls = all_calls(hosts)
    if not calls:
        return 0.0
    costs = table(hosts, calls)
    scores = known(subjects_of(calls)[0].scores(costs - row_medians(costs.T))).tolist()
    return noise_within([scores], Threshold(0, 0, usual_noise=0.01)).deviation if len(scores) > 2 else 0.0


class Pool:
    """The recent histories of some hosts, up to the judged run. A small group leans on the `wider` pool."""

    def __init__(self, histories: Sequence[Sequence[Sample]], wider: Pool | None = None) -> None:
        self._histories = histories[:: math.ceil(len(histories) / _MOST_HOSTS) or 1]
        self._wider = wider if len(histories) < _ENOUGH_HOSTS else None
        self._noises: dict[object, Noise | None] = {}
        self._flips: dict[object, Flips] = {}

    def noise(self, subject: Subject) -> Noise | None:
        """From one run of a host to its next, on the same level."""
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
        """A row for each host, and a column for each run."""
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
    """Grows from the smallest sizes, so that steps, modes and disturbed runs stay outside, even as the majority."""
    if len(sizes) < _ENOUGH_DIFFERENCES:
        return None
    deviation = max(float(np.quantile(sizes, 0.25)) * 1.25, least)
    for reach, share in [(2.5, _CORE_AT_2_5)] * 12 + [(3, _CORE_AT_3)] * 2:
        core = sizes[sizes <= reach * deviation]
        deviation = max(math.sqrt(np.mean(core**2)) / share, least)
    return Noise(deviation, max(_FREEDOM_OF_A_DIFFERENCE * len(core), 8))
