"""Compares costs with a host's history, its group's past, a baseline or its peers. Pure functions of samples."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Callable, NamedTuple, Sequence

import numpy as np

from ..policy import DEFAULT_SENSITIVITY, Sensitivity
from ..samples import Call, Sample, Values, came_under_load, grouped, known, merged, row_medians, table
from ..stats.shifts import Noise, Shift, Threshold, error_of, noise_within, shift_between, shift_of
from ..stats.steps import Excuse, Pattern, latest_step
from .pool import Pool, chance_of_hidden_mode, spread_of
from .subjects import Subject, sieve_of, subjects_of

# Adding the same nanoseconds to every call multiplies the cheap ones most, and that is still one slowdown.
_BEYOND_THE_WIDER = 1.5
ENOUGH_RUNS = 3
SMOKE = "smoke"
# Finds the change in one subject's scores, of which some may be NaN.
_Search = Callable[[Subject, Sequence[Sample], Values], "Movement | None"]
# Equal machines differ for good, by their silicon and their neighbours, so a peer must stand out further.
_SMALLEST_AMONG_PEERS = math.log(1.15)
_MANY_PEERS = 30
# A level is usual if more departed hosts reached it, within the noise, than are disturbed in one run.
_USUAL_SHARE, _LEVEL_ERRORS, _MOST_DEPARTED = 0.06, 4, 5000


class Example(NamedTuple):
    call: Call
    before_ns: float
    after_ns: float


@dataclass(frozen=True)
class Movement:
    """How one subject moved between two sets of samples."""

    subject: Subject
    shift: Shift
    before: Sequence[Sample]
    after: Sequence[Sample]
    # The two samples whose facts are compared: the last good one and the first bad one, where there is an order.
    good: Sample
    bad: Sample
    history: Sequence[Sample] = ()
    # How many runs in a row have been bad. None against a baseline, which has no order.
    bad_runs: int | None = None

    @property
    def ratio(self) -> float:
        return float(np.exp(self.shift.size))

    @property
    def slower(self) -> bool:
        return self.shift.slower and self.matters

    @property
    def began_with_load(self) -> bool:
        return came_under_load([self.good], [self.bad])

    @property
    def is_suspect(self) -> bool:
        """Whether it is slower beyond its noise, but may only have a second mode, or have come under load."""
        # By the time that a mode has become a slowdown, load has become the host's normal state.
        is_old_load = self.began_with_load and (self.bad_runs or 0) > ENOUGH_RUNS
        return self.shift.stands_out and self.matters and not self.slower and not is_old_load

    @property
    def matters(self) -> bool:
        return self.shift.matters and self.example.after_ns * (1 - 1 / self.ratio) >= self.subject.smallest_ns

    @cached_property
    def example(self) -> Example:
        """The best-known call that moved with the subject, and its measured costs."""
        calls = self.subject.calls
        before, after = (row_medians(table(side, calls).T) for side in (self.before, self.after))
        rises = np.nan_to_num(after - before, nan=-np.inf)
        index = int(np.argmax(rises >= min(self.shift.size / 2, rises.max())))
        return Example(calls[index], float(np.exp(before[index])), float(np.exp(after[index])))


@dataclass
class Comparison:
    """What a comparison found. `main` is how the clocksource calls moved, if both sides have sound figures of them."""

    main: Movement | None = None
    slowdowns: list[Movement] = field(default_factory=list)
    # The least chance among its rises, weighted by their subjects' shares; and among those that fell short.
    chance: float = 1.0
    near_miss: float = 1.0

    @property
    def verdict(self) -> str:
        if self.slowdowns:
            return "fail"
        is_clear = self.main and (self.main.shift.steady or self.main.shift.slower)
        return "pass" if is_clear else "inconclusive"

    def add(self, change: Movement) -> None:
        if change.subject.scope == "main":
            self.main = change
        chance = change.shift.chance / change.subject.share
        if chance < 1 and change.matters:
            self.chance = min(self.chance, chance)
            if change.slower:
                self.slowdowns.append(change)
            else:
                self.near_miss = min(self.near_miss, chance)

    def wider_slowdown(self, subject: Subject) -> Movement | None:
        return next((one for one in reversed(self.slowdowns) if one.subject.may_explain(subject)), None)

    def is_news(self, subject: Subject, rise: float) -> bool:
        """Whether a rise matters, beyond what is already reported under a wider subject."""
        wider = self.wider_slowdown(subject)
        reported = wider.shift.size if wider else 0.0
        return subject.scope == "main" or rise > max(reported + subject.smallest, reported * _BEYOND_THE_WIDER)


def against_history(latest: Sample, past: Sequence[Sample], pool: Pool, sensitivity: Sensitivity) -> Comparison:
    """Compares a host with its own `past`, which is oldest first."""

    def search(subject: Subject, samples: Sequence[Sample], scores: Values) -> Movement | None:
        threshold = _threshold(subject, samples, sensitivity)._replace(of_one_host=True)
        # Load, or a mixture of profiles, is noisier than the pool can know.
        if threshold.usual_noise == subject.usual_noise:
            threshold = threshold._replace(pooled=pool.noise(subject))

        def excuse(shift: Shift, pattern: Pattern) -> float:
            seen = pool.flips(subject).chance(shift, pattern)
            return max(seen, chance_of_hidden_mode(shift, pattern)) if latest.loaded else seen

        return _latest_change(subject, samples, scores, threshold, excuse)

    return _over_time(latest, past, sensitivity, search)


def against_groups_past(
    hosts: Sequence[Sample], past: Sequence[Sample], host_spread: float, pool: Pool, sensitivity: Sensitivity
) -> Comparison:
    """Compares hosts with their group's past: merged samples, whose medians also move with the choice of hosts."""
    typical = merged(hosts)
    noise = _noise_of_choice([*past, typical], host_spread) if past else 0.0

    def search(subject: Subject, samples: Sequence[Sample], scores: Values) -> Movement | None:
        def excuse(shift: Shift, pattern: Pattern) -> float:
            own = known(subject.scores(table(hosts, typical.calls) - typical.costs))
            crowd = pool.flips(subject).chance_of_crowd(shift, int((own > -shift.size / 2).sum()), len(own))
            return pattern.places * float(crowd**pattern.runs_after)

        return _latest_change(subject, samples, scores, _threshold(subject, samples, sensitivity, noise), excuse)

    return _over_time(typical, past, sensitivity, search)


def _over_time(latest: Sample, past: Sequence[Sample], sensitivity: Sensitivity, search: _Search) -> Comparison:
    samples = [*of_like_profile(past, latest), latest]
    if len(samples) < 2:
        return Comparison()
    excess = table(samples, latest.calls) - latest.costs
    sieve, comparison = sieve_of(latest.calls, sensitivity.smallest), Comparison()
    main_scores = sieve.main.scores(excess)
    for subject in (sieve.main, *sieve.risen(excess, main_scores)):
        scores = main_scores if subject is sieve.main else subject.scores(excess)
        if wider := comparison.wider_slowdown(subject):
            # Judged run by run, so that an old and accepted slowdown cannot hide a new and narrower one.
            beyond = search(subject, samples, scores - wider.subject.scores(excess))
            if not (beyond and beyond.shift.slower):
                continue
        change = search(subject, samples, scores)
        if change and (not wider or change.bad is not wider.bad or comparison.is_news(subject, change.shift.size)):
            comparison.add(change)
    return comparison


def against_baseline(
    candidates: Sequence[Sample], baseline: Sequence[Sample], sensitivity: Sensitivity = DEFAULT_SENSITIVITY
) -> Comparison:
    """Are the candidates slower than the baseline? Each side is any number of hosts from any number of runs.

    The hardware may differ. Hosts of one run share its luck, so each run counts once, by its median host.
    """
    before, after = _median_of_each_run(baseline), _median_of_each_run(candidates)
    comparison = Comparison()
    if not (before and after):
        return comparison
    latest, before = after[-1], of_like_profile(before, after[-1])
    least_noise = _noise_of_choice([*before, latest], max(spread_of(candidates), spread_of(baseline)))
    excesses = [table(side, latest.calls) - latest.costs for side in (before, after)]
    for subject in subjects_of(latest.calls, sensitivity.smallest):
        scores = [subject.scores(excess) for excess in excesses]
        old, new = (known(side).tolist() for side in scores)
        if not (old and new):
            continue
        threshold = _threshold(subject, before + after, sensitivity, least_noise)
        shift = shift_between(old, new, noise_within([old, new], threshold), threshold)
        if came_under_load(before, after):
            shift = shift.excused_by_load()
        if comparison.is_news(subject, shift.size):
            comparison.add(Movement(subject, shift, before, after, before[-1], after[0], before + after))
    return comparison


def of_like_profile(past: Sequence[Sample], latest: Sample) -> list[Sample]:
    """The samples to hold `latest` against. A smoke run barely warms the JVM up, so it prefers its own kind."""
    measured = [one for one in past if one.calls]
    alike = [one for one in measured if (one.profile == SMOKE) == (latest.profile == SMOKE)]
    return alike if len(alike) >= ENOUGH_RUNS else measured


def _latest_change(
    subject: Subject, samples: Sequence[Sample], scores: Values, threshold: Threshold, excuse: Excuse
) -> Movement | None:
    series = known(scores).tolist()
    if math.isnan(scores[-1]) or len(series) < 2:
        return None
    history = list(compress(samples, (~np.isnan(scores)).tolist()))
    step = latest_step(series, history, threshold, excuse)
    before, after = ([history[position] for position in side] for side in (step.before, step.after))
    good, bad = history[step.last_good], history[step.first_bad]
    return Movement(subject, step.shift, before, after, good, bad, history, step.bad_runs)


def _threshold(
    subject: Subject, samples: Sequence[Sample], sensitivity: Sensitivity, least_noise: float = 0.0
) -> Threshold:
    # The median of many hosts is steadier than one host, but what they all share does not average out.
    usual = subject.usual_noise * max(0.5, 1 / math.sqrt(_hosts_on_the_smaller_side(samples)))
    if samples[-1].loaded or len({one.profile == SMOKE for one in samples}) > 1:
        usual *= 2
    return Threshold(subject.smallest, sensitivity.false_alarms * subject.share, usual, least_noise)


def _noise_of_choice(samples: Sequence[Sample], host_spread: float) -> float:
    return host_spread / math.sqrt(_hosts_on_the_smaller_side(samples))


def _hosts_on_the_smaller_side(samples: Sequence[Sample]) -> int:
    return min(samples[-1].hosts, max(one.hosts for one in samples[:-1]))


def _median_of_each_run(samples: Sequence[Sample]) -> list[Sample]:
    runs = grouped((one for one in samples if one.usable), lambda one: one.run)
    return [merged(hosts) for hosts in runs.values()]


class Peers:
    """The hosts of one kind of hardware, each of which can be compared with the rest."""

    def __init__(self, everyone: Sequence[Sample], departed: Sequence[Sample], pool: Pool, smallest: float) -> None:
        """`departed` has the last sample of each such machine that is not in this run."""
        self._everyone, self._departed, self._pool = everyone, departed, pool
        self._offsets: dict[Subject, Values] = {}
        self._places = {host: place for place, host in enumerate(everyone)}
        self._typical = merged(everyone)
        self._excess = table(everyone, self._typical.calls) - self._typical.costs
        self._sieve = sieve_of(self._typical.calls, smallest)
        narrow = self._sieve.scores(self._excess)
        # Among few, the typical host is drawn towards the one that is judged.
        usual = np.fmin.reduce(narrow) if len(everyone) < _MANY_PEERS else 0
        self._standing_out = narrow - usual > 0.8 * self._sieve.smallest
        self._scores: dict[Subject, list[float]] = {}
        self._crowds: dict[tuple[Subject, float], tuple[float, int, Noise]] = {}

    def compare(self, host: Sample, past: Sequence[Sample], sensitivity: Sensitivity) -> Comparison:
        """Compares a host with the others. `past` is the host's own."""
        comparison, place = Comparison(), self._places[host]
        for subject in (self._sieve.main, *self._sieve.chosen(self._standing_out[place])):
            smallest = max(subject.smallest, _SMALLEST_AMONG_PEERS)
            usual = 2 * subject.usual_noise if host.loaded else subject.usual_noise
            threshold = Threshold(smallest, sensitivity.false_alarms * subject.share, usual)
            shift = self._shift(subject, place, threshold)
            if shift and comparison.is_news(subject, shift.size):
                few = len(self._everyone) <= 2
                good = next(one for one in self._everyone if one is not host) if few else self._typical
                shift, runs = self._in_view_of(past, subject, shift) if shift.matters else (shift, 1)
                if came_under_load([good], [host]):
                    shift = shift.excused_by_load()
                comparison.add(Movement(subject, shift, [good], [host], good, host, bad_runs=runs))
        return comparison

    def _in_view_of(self, past: Sequence[Sample], subject: Subject, shift: Shift) -> tuple[Shift, int]:
        earlier = known(subject.scores(table(past, self._typical.calls) - self._typical.costs))
        runs = len(earlier) + 1
        if (earlier < shift.before + shift.threshold.smallest / 2).any():
            # It has been as fast as they are, so its own history can tell a mode from a slowdown.
            return shift._replace(chance=1.0), runs
        if self._is_a_usual_level(subject, shift):
            return shift._replace(chance=1.0), runs
        return shift.excused(self._pool.flips(subject).chance(shift, Pattern((), 0, runs, 0))), runs

    def _is_a_usual_level(self, subject: Subject, shift: Shift) -> bool:
        """Whether the hosts of earlier runs often stood as far above their peers. Short-lived hosts show modes so."""
        if subject not in self._offsets:
            runs = grouped(self._departed[-_MOST_DEPARTED:], lambda one: one.run).values()
            scores = [known(subject.scores(table(run, self._typical.calls) - self._typical.costs)) for run in runs]
            self._offsets[subject] = np.concatenate([[], *(one - np.median(one) for one in scores if len(one) > 2)])
        offsets = self._offsets[subject]
        as_high = np.count_nonzero(offsets > shift.size - _LEVEL_ERRORS * shift.error)
        return bool(as_high >= max(ENOUGH_RUNS, _USUAL_SHARE * len(offsets)))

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
        crowd = subject, threshold.usual_noise
        if crowd not in self._crowds:
            measured = known(np.array(scores)).tolist()
            noise = noise_within([measured], threshold._replace(least_noise=threshold.usual_noise))
            self._crowds[crowd] = float(np.median(measured)), len(measured), noise
        usual, count, noise = self._crowds[crowd]
        return shift_of(usual, scores[place], error_of(noise, count, 1), noise, threshold) if count > 1 else None
