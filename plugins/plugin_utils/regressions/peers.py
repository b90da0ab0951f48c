"""Hosts against others of the same hardware."""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np

from .movement import Comparison, Movement
from .noise import Pool
from .policy import Hurdle
from .samples import Sample, known, merged, table
from .shifts import Noise, Shift, Threshold, error_of, noise_within, shift_between, shift_of
from .steps import Pattern
from .subjects import Subject, sieve_of

# Equal machines differ for good, by their silicon and their neighbours, so a peer must stand out further.
_SMALLEST_AMONG_PEERS = math.log(1.15)
_MANY_PEERS = 30


class Peers:
    def __init__(self, everyone: Sequence[Sample], pool: Pool, smallest: float) -> None:
        self._everyone, self._pool = everyone, pool
        self._places = {host: place for place, host in enumerate(everyone)}
        self._typical = merged(everyone)
        self._excess = table(everyone, self._typical.calls) - self._typical.costs
        self._sieve = sieve_of(self._typical.calls, smallest)
        narrow = self._sieve.scores(self._excess)
        # Among few, the typical host is drawn towards the one that is judged.
        self._standing_out = narrow - (np.fmin.reduce(narrow) if len(everyone) < _MANY_PEERS else 0) > (
            0.8 * self._sieve.smallest
        )
        self._scores: dict[Subject, list[float]] = {}
        self._crowds: dict[Subject, tuple[float, int, Noise]] = {}

    def compare(self, host: Sample, past: Sequence[Sample], hurdle: Hurdle) -> Comparison:
        """`past` is the host's own."""
        comparison, place = Comparison(), self._places[host]
        for subject in (self._sieve.main, *self._sieve.chosen(self._standing_out[place])):
            smallest = max(subject.smallest, _SMALLEST_AMONG_PEERS)
            threshold = Threshold(smallest, hurdle.false_alarms * subject.share, subject.usual_noise)
            shift = self._shift(subject, place, threshold)
            if shift and comparison.is_news(subject, shift.size):
                few = len(self._everyone) <= 2
                good = next(one for one in self._everyone if one is not host) if few else self._typical
                shift, runs = self._in_view_of(past, subject, shift) if shift.matters else (shift, 1)
                comparison.add(Movement(subject, shift, [good], [host], good, host, bad_runs=runs))
        return comparison

    def _in_view_of(self, past: Sequence[Sample], subject: Subject, shift: Shift) -> tuple[Shift, int]:
        earlier = known(subject.scores(table(past, self._typical.calls) - self._typical.costs))
        runs = len(earlier) + 1
        if (earlier < shift.before + shift.threshold.smallest / 2).any():
            # It has been as fast as they are, so its own history can tell a mode from a slowdown.
            return shift._replace(chance=1.0), runs
        chance = shift.chance + self._pool.flips(subject).chance(shift, Pattern(0, 0, runs, 0))
        return shift._replace(chance=min(chance, 1.0)), runs

    def _shift(self, subject: Subject, place: int, threshold: Threshold) -> Shift | None:
        if subject not in self._scores:
            self._scores[subject] = subject.scores(self._excess).tolist()
        scores = self._scores[subject]
        if math.isnan(scores[place]):
            return None
        if len(scores) < _MANY_PEERS:
            rest = [score for other, score in enumerate(scores) if other != place and not math.isnan(score)]
            return shift_between(rest, [scores[place]], noise_within([rest], threshold), threshold) if rest else None
        # One host hardly moves the statistics of many, and leaving each out would cost the square of their number.
        if subject not in self._crowds:
            measured = known(np.array(scores)).tolist()
            self._crowds[subject] = float(np.median(measured)), len(measured), noise_within([measured], threshold)
        usual, count, noise = self._crowds[subject]
        return shift_of(usual, scores[place], error_of(noise, count, 1), noise, threshold) if count > 1 else None
