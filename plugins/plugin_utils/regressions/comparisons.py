"""Costs against a history and against a baseline. Pure functions of samples."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Callable, Iterable, Mapping, Sequence, TypeVar

import numpy as np

from .noise import spread_of
from .samples import Call, Sample, Values, known, merged, table
from .shifts import Bar, Shift, latest_shift, noise_within, shift_between
from .subjects import Subject, subjects_of

T = TypeVar("T")
_ENOUGH_RUNS = 3


@dataclass(frozen=True)
class Change:
    """How one subject moved. The costs are those of its example call, scaled by the subject's median."""

    subject: Subject
    shift: Shift
    example: Call
    reference_ns: float
    # What the judged host or group is held against, and the first of its own samples that differs.
    good: Sample
    bad: Sample
    history: Sequence[tuple[Sample, float]] = ()

    @property
    def ratio(self) -> float:
        return math.exp(self.shift.size)

    def ns(self, score: float) -> float:
        return self.reference_ns * math.exp(score)

    @property
    def slower(self) -> bool:
        added_ns = self.ns(self.shift.after) - self.ns(self.shift.before)
        return self.shift.slower and added_ns >= self.subject.smallest_ns


@dataclass
class Comparison:
    """`main` is how the clocksource calls moved, or None if the two sides have no sound figure of them in common."""

    main: Change | None = None
    slowdowns: list[Change] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.slowdowns:
            return "fail"
        return "pass" if self.main and (self.main.shift.steady or self.main.shift.slower) else "inconclusive"

    def add(self, change: Change | None) -> None:
        if change and change.subject.scope == "main":
            self.main = change
        if change and change.slower:
            self.slowdowns.append(change)

    def wider_slowdown(self, subject: Subject) -> Change | None:
        return next((one for one in reversed(self.slowdowns) if one.subject.may_explain(subject)), None)

    def is_news(self, subject: Subject, rise: float) -> bool:
        """Whether a rise matters, beyond what is already reported under a wider subject."""
        wider = self.wider_slowdown(subject)
        return subject.scope == "main" or rise > subject.smallest + (wider.shift.size if wider else 0)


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
        comparison.add(_latest_change(subject, samples, scores, noise))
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
        bar = _bar(subject, before + after, least_noise)
        shift = shift_between(old, new, noise_within([old, new], bar), bar)
        if comparison.is_news(subject, shift.size):
            history = _scored(before + after, np.concatenate(scores))
            comparison.add(Change(subject, shift, *example_of(subject, latest), before[-1], after[0], history))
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


def _latest_change(subject: Subject, samples: Sequence[Sample], scores: Values, least_noise: float) -> Change | None:
    if math.isnan(scores[-1]) or (subject.scope != "main" and scores[-1] - np.fmin.reduce(scores) < subject.smallest):
        return None
    history = _scored(samples, scores)
    if len(history) < 2:
        return None
    measured = [sample for sample, _ in history]
    shift = latest_shift([score for _, score in history], _bar(subject, measured, least_noise))
    good, bad = measured[shift.last_good], measured[shift.first_bad]
    return Change(subject, shift, *example_of(subject, samples[-1]), good, bad, history)


def _scored(samples: Sequence[Sample], scores: Values) -> list[tuple[Sample, float]]:
    return [(sample, score) for sample, score in zip(samples, scores.tolist()) if not math.isnan(score)]


def _bar(subject: Subject, samples: Sequence[Sample], least_noise: float) -> Bar:
    # The median of many hosts is steadier than one host, but what they all share does not average out.
    usual = subject.usual_noise * max(0.5, 1 / math.sqrt(_hosts_on_the_smaller_side(samples)))
    if len(set(map(_is_smoke, samples))) > 1:
        usual *= 2
    return Bar(subject.smallest, subject.false_alarms, usual, least_noise)


def _noise_of_choice(samples: Sequence[Sample], host_spread: float) -> float:
    return host_spread / math.sqrt(_hosts_on_the_smaller_side(samples))


def _hosts_on_the_smaller_side(samples: Sequence[Sample]) -> int:
    return min(samples[-1].hosts, max(one.hosts for one in samples[:-1]))


def example_of(subject: Subject, reference: Sample) -> tuple[Call, float]:
    column = next(column for column in subject.columns if not math.isnan(reference.costs[column]))
    return reference.calls[column], math.exp(reference.costs[column])


def _is_smoke(sample: Sample) -> bool:
    return sample.profile == "smoke"


def _run_of(sample: Sample) -> str:
    return sample.run
