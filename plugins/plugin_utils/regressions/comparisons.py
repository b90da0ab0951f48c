"""Costs against a history and against a baseline. Pure functions of samples."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Callable, Iterable, Sequence, TypeVar

from .movement import Comparison, Movement
from .noise import Pool, spread_of
from .policy import DEFAULT_HURDLE, Hurdle
from .samples import Sample, Values, known, merged, table
from .shifts import Shift, Threshold, noise_within, shift_between
from .steps import Excuse, Pattern, latest_step
from .subjects import Subject, sieve_of, subjects_of

T = TypeVar("T")
ENOUGH_RUNS = 3
SMOKE = "smoke"
# Finds the change in one subject's scores, of which some may be NaN.
_Search = Callable[[Subject, Sequence[Sample], Values], "Movement | None"]


def against_history(latest: Sample, past: Sequence[Sample], pool: Pool, hurdle: Hurdle) -> Comparison:
    """`past` is oldest first."""

    def search(subject: Subject, samples: Sequence[Sample], scores: Values) -> Movement | None:
        threshold = _threshold(subject, samples, hurdle)._replace(of_one_host=True)
        # A mixture of profiles is noisier than the pool can know.
        if threshold.usual_noise == subject.usual_noise:
            threshold = threshold._replace(pooled=pool.noise(subject))
        return _latest_change(subject, samples, scores, threshold, lambda *rise: pool.flips(subject).chance(*rise))

    return _over_time(latest, past, hurdle, search)


def against_groups_past(
    hosts: Sequence[Sample], past: Sequence[Sample], host_spread: float, pool: Pool, hurdle: Hurdle
) -> Comparison:
    """`past` has merged samples, whose medians also move with the choice of hosts."""
    typical = merged(hosts)
    noise = _noise_of_choice([*past, typical], host_spread) if past else 0.0

    def search(subject: Subject, samples: Sequence[Sample], scores: Values) -> Movement | None:
        def excuse(shift: Shift, pattern: Pattern) -> float:
            own = known(subject.scores(table(hosts, typical.calls) - typical.costs))
            crowd = pool.flips(subject).chance_of_crowd(shift, int((own > -shift.size / 2).sum()), len(own))
            return float(crowd**pattern.runs_after)

        return _latest_change(subject, samples, scores, _threshold(subject, samples, hurdle, noise), excuse)

    return _over_time(typical, past, hurdle, search)


def _over_time(latest: Sample, past: Sequence[Sample], hurdle: Hurdle, search: _Search) -> Comparison:
    samples = [*of_like_profile(past, latest), latest]
    if len(samples) < 2:
        return Comparison()
    excess = table(samples, latest.calls) - latest.costs
    sieve, comparison = sieve_of(latest.calls, hurdle.smallest), Comparison()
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
    candidates: Sequence[Sample], baseline: Sequence[Sample], hurdle: Hurdle = DEFAULT_HURDLE
) -> Comparison:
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
    for subject in subjects_of(latest.calls, hurdle.smallest):
        scores = [subject.scores(excess) for excess in excesses]
        old, new = (known(side).tolist() for side in scores)
        if not (old and new):
            continue
        threshold = _threshold(subject, before + after, hurdle, least_noise)
        shift = shift_between(old, new, noise_within([old, new], threshold), threshold)
        if comparison.is_news(subject, shift.size):
            comparison.add(Movement(subject, shift, before, after, before[-1], after[0], before + after))
    return comparison


def of_like_profile(past: Sequence[Sample], latest: Sample) -> list[Sample]:
    """A smoke run barely warms the JVM up, so it is held against its own kind where there are enough."""
    measured = [one for one in past if one.calls]
    alike = [one for one in measured if (one.profile == SMOKE) == (latest.profile == SMOKE)]
    return alike if len(alike) >= ENOUGH_RUNS else measured


def grouped(samples: Iterable[Sample], by: Callable[[Sample], T]) -> dict[T, list[Sample]]:
    groups: dict[T, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[by(sample)].append(sample)
    return dict(groups)


def _latest_change(
    subject: Subject, samples: Sequence[Sample], scores: Values, threshold: Threshold, excuse: Excuse
) -> Movement | None:
    series = known(scores).tolist()
    if math.isnan(scores[-1]) or len(series) < 2:
        return None
    history = samples if len(series) == len(samples) else _scored(samples, scores)
    step = latest_step(series, [one.facts for one in history], threshold, excuse)
    before, after = ([history[position] for position in side] for side in (step.before, step.after))
    good, bad = history[step.last_good], history[step.first_bad]
    return Movement(subject, step.shift, before, after, good, bad, history, step.bad_runs)


def _scored(samples: Sequence[Sample], scores: Values) -> list[Sample]:
    return [sample for sample, score in zip(samples, scores.tolist()) if not math.isnan(score)]


def _threshold(subject: Subject, samples: Sequence[Sample], hurdle: Hurdle, least_noise: float = 0.0) -> Threshold:
    # The median of many hosts is steadier than one host, but what they all share does not average out.
    usual = subject.usual_noise * max(0.5, 1 / math.sqrt(_hosts_on_the_smaller_side(samples)))
    if len({one.profile == SMOKE for one in samples}) > 1:
        usual *= 2
    return Threshold(subject.smallest, hurdle.false_alarms * subject.share, usual, least_noise)


def _noise_of_choice(samples: Sequence[Sample], host_spread: float) -> float:
    return host_spread / math.sqrt(_hosts_on_the_smaller_side(samples))


def _hosts_on_the_smaller_side(samples: Sequence[Sample]) -> int:
    return min(samples[-1].hosts, max(one.hosts for one in samples[:-1]))


def _run_of(sample: Sample) -> str:
    return sample.run
