"""What a group's hosts tell about noise together, which one short history cannot."""

from __future__ import annotations

import math
from collections import Counter
from typing import Iterable, Sequence

import numpy as np

from .samples import Sample, all_calls, known, row_medians, table
from .shifts import Threshold, noise_within
from .subjects import subjects_of

_RECENT_RUNS = 12
_ENOUGH_HOSTS = 5
_ENOUGH_DIFFERENCES = 20
# A quarter of normal values lie within this many standard deviations of their mean.
_QUARTILE = 0.3186


def spread_of(hosts: Sequence[Sample]) -> float:
    """The standard deviation of the clocksource calls' cost among hosts, not counting outliers."""
    calls = all_calls(hosts)
    if not calls:
        return 0.0
    costs = table(hosts, calls)
    scores = known(subjects_of(calls)[0].scores(costs - row_medians(costs.T))).tolist()
    return noise_within([scores], Threshold(0, 0, usual_noise=0.01)).deviation if len(scores) > 2 else 0.0


def noise_between_runs(histories: Iterable[Sequence[Sample]]) -> dict[str, float]:
    """The standard deviation of each subject from one run of a host to its next."""
    recent = [[one for one in history if one.calls][-_RECENT_RUNS:] for history in histories]
    recent = [history for history in recent if len(history) > 2]
    if not recent:
        return {}
    calls = all_calls(sample for history in recent for sample in history)
    differences = np.concatenate([np.diff(table(history, calls), axis=0) for history in recent])
    runs = np.array([sample.run for history in recent for sample in history[1:]])
    for run, hosts in Counter(runs).items():
        if hosts >= _ENOUGH_HOSTS:
            # What happened to all of the hosts at once is a change, not noise.
            differences[runs == run] -= row_medians(differences[runs == run].T)
    noise: dict[str, float] = {}
    for subject in subjects_of(calls):
        sizes = np.abs(known(subject.scores(differences))) / math.sqrt(2)
        if len(sizes) >= _ENOUGH_DIFFERENCES:
            # The scale comes from the smallest differences: a disturbed run makes two large ones.
            ordinary = sizes[sizes <= 3 * np.quantile(sizes, 0.25) / _QUARTILE]
            noise[subject.name] = max(noise.get(subject.name, 0.0), math.sqrt(np.mean(ordinary**2)))
    return noise
