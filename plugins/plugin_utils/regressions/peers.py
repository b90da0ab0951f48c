"""Hosts against others of the same hardware."""

from __future__ import annotations

import math
from typing import Callable, Sequence

from .movement import Comparison, Movement
from .samples import Sample, known, merged, table
from .shifts import Shift, Threshold, noise_within, shift_between
from .subjects import Subject, subjects_of

# Equal machines differ for good, by their silicon and their neighbours, so a peer must stand out further.
_SMALLEST_AMONG_PEERS = math.log(1.15)
_PEER_FALSE_ALARMS = 1 / 4
_MANY_PEERS = 30


def against_peers(hosts: Sequence[Sample], others: Sequence[Sample] = ()) -> list[Comparison]:
    """Each of the hosts against the rest of them and the others."""
    everyone = [*hosts, *others]
    typical = merged(everyone)
    excess = table(everyone, typical.calls) - typical.costs
    comparisons = [Comparison() for _host in hosts]
    for subject in subjects_of(typical.calls):
        scores = subject.scores(excess)
        measured = known(scores).tolist()
        if len(measured) < 2:
            continue
        shift_of, lowest = _among(measured, subject), min(measured)
        for host, score, comparison in zip(hosts, scores.tolist(), comparisons):
            if math.isnan(score) or not comparison.is_news(subject, score - lowest):
                continue
            shift = shift_of(score)
            if comparison.is_news(subject, shift.size):
                good = typical if len(everyone) > 2 else next(one for one in everyone if one is not host)
                comparison.add(Movement(subject, shift, [good], [host], good, host))
    return comparisons


def _among(scores: list[float], subject: Subject) -> Callable[[float], Shift]:
    threshold = Threshold(
        max(subject.smallest, _SMALLEST_AMONG_PEERS), subject.false_alarms * _PEER_FALSE_ALARMS, subject.usual_noise
    )

    def against_the_rest(score: float) -> Shift:
        rest = list(scores)
        rest.remove(score)
        return shift_between(rest, [score], noise_within([rest], threshold), threshold)

    if len(scores) < _MANY_PEERS:
        return against_the_rest
    # One host hardly moves the statistics of many, and leaving each out would cost the square of their number.
    common = shift_between(scores, [0.0], noise_within([scores], threshold), threshold)
    return lambda score: Shift(common.before, score, common.error, common.limit)
