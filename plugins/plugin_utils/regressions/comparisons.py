"""Costs against a history and against a baseline. Pure functions of samples."""

from __future__ import annotations

import math
from typing import Callable, Iterable, Mapping, Sequence, TypeVar

import numpy as np

from .movement import Comparison, Movement
from .noise import spread_of
from .samples import Sample, Values, known, merged, table
from .shifts import Threshold, latest_step, noise_within, shift_between
from .subjects import Subject, subjects_of

T = TypeVar("T")
_ENOUGH_RUNS = 3


def against_history(latest: Sample, past: Sequence[Sample], least_noise: Mapping[str, float]) -> Comparison:
    """`past` is oldest first. `least_noise` is what is known from other hosts, by the name of the subject."""
    samples = [*of_like_profile(past, latest), latest]
    excess = table(samples, latest.calls) - latest.costs
    comparison = Comparison()
    for subject in subjects_of(latest.calls):
        scores, wider = subject.scores(excess), comparison.wider_slowdown(subject)
        noise = least_noise.get(subject.name, 0.0)
        if wider:
            # Judged run by run, so that an old and accepted slowdown cannot hide a new and narrower one.
            beyond = _latest_change(subject, samples, scores - wider.subject.scores(excess), noise)
            if not (beyond and beyond.shift.slower):
                continue
        change = _latest_change(subject, samples, scores, noise)
        if change and (not wider or change.bad is not wider.bad or comparison.is_news(subject, change.shift.size)):
            comparison.add(change)
    return comparison


def against_groups_past(typical: Sample, past: Sequence[Sample], host_spread: float) -> Comparison:
    """For merged samples, whose medians also move with the choice of hosts."""
    noise = _noise_of_choice([*past, typical], host_spread) if past else 0.0
    return against_history(typical, past, {subject.name: noise for subject in subjects_of(typical.calls)})


def against_baseline(candidates: Sequence[Sample], baseline: Sequence[Sample]) -> Comparison:
    """Are the candidates slower than the baseline? Each side is any number of hosts from any number of runs.

    The hardware may differ. Hosts of one run share its luck, so each run counts once, by its median host.
    """
    after = [merged(hosts) for hosts in grouped((one for one in candidates if one.usable), _run_of).values()]
    before = [merged(hosts) for hosts in grouped((one for one in baseline if one.usable), _run_of).values()]
    comparison = Comparison()
    if not (before and after):
        return comparison
    latest, before = after[-1], of_like_profile(before, after[-1])
    least_noise = _noise_of_choice([*before, latest], max(spread_of(candidates), spread_of(baseline)))
    excesses = [table(side, latest.calls) - latest.costs for side in (before, after)]
    for subject in subjects_of(latest.calls):
        scores = [subject.scores(excess) for excess in excesses]
        old, new = (known(side).tolist() for side in scores)
        if not (old and new):
            continue
        threshold = _threshold(subject, before + after, least_noise)
        shift = shift_between(old, new, noise_within([old, new], threshold), threshold)
        if comparison.is_news(subject, shift.size):
            comparison.add(Movement(subject, shift, before, after, before[-1], after[0], before + after))
    return comparison


def of_like_profile(past: Sequence[Sample], latest: Sample) -> list[Sample]:
    """A smoke run barely warms the JVM up, so it is held against its own kind where there are enough."""
    measured = [one for one in past if one.calls]
    alike = [one for one in measured if _is_smoke(one) == _is_smoke(latest)]
    return alike if len(alike) >= _ENOUGH_RUNS else measured


def grouped(samples: Iterable[Sample], by: Callable[[Sample], T]) -> dict[T, list[Sample]]:
    groups: dict[T, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(by(sample), []).append(sample)
    return groups


def _latest_change(subject: Subject, samples: Sequence[Sample], scores: Values, least_noise: float) -> Movement | None:
    if math.isnan(scores[-1]) or (subject.scope != "main" and scores[-1] - np.fmin.reduce(scores) < subject.smallest):
        return None
    history = _scored(samples, scores)
    if len(history) < 2:
        return None
    step = latest_step(known(scores).tolist(), _threshold(subject, history, least_noise))
    before, after = ([history[position] for position in side] for side in (step.before, step.after))
    return Movement(subject, step.shift, before, after, history[step.last_good], history[step.first_bad], history)


def _scored(samples: Sequence[Sample], scores: Values) -> list[Sample]:
    return [sample for sample, score in zip(samples, scores.tolist()) if not math.isnan(score)]


def _threshold(subject: Subject, samples: Sequence[Sample], least_noise: float) -> Threshold:
    # The median of many hosts is steadier than one host, but what they all share does not average out.
    usual = subject.usual_noise * max(0.5, 1 / math.sqrt(_hosts_on_the_smaller_side(samples)))
    if len(set(map(_is_smoke, samples))) > 1:
        usual *= 2
    return Threshold(subject.smallest, subject.false_alarms, usual, least_noise)


def _noise_of_choice(samples: Sequence[Sample], host_spread: float) -> float:
    return host_spread / math.sqrt(_hosts_on_the_smaller_side(samples))


def _hosts_on_the_smaller_side(samples: Sequence[Sample]) -> int:
    return min(samples[-1].hosts, max(one.hosts for one in samples[:-1]))


def _is_smoke(sample: Sample) -> bool:
    return sample.profile == "smoke"


def _run_of(sample: Sample) -> str:
    return sample.run
