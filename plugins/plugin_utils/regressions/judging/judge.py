"""Decides which comparisons each host and group of a run gets. Groups go first, and the fleet shares one allowance."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Callable, Iterable, Mapping, Sequence, TypeVar

import numpy as np
from scipy.stats import false_discovery_control

from ..comparing.comparisons import Comparison, Movement, Peers, against_history
from ..comparing.pool import Pool
from ..comparing.states import state_changes
from ..comparing.subjects import subjects_of
from ..policy import DEFAULT_POLICY, GROUP_RATE, HOST_RATE, PEER_RATE, Policy, Sensitivity
from ..samples import Baseline, Sample, grouped
from .cohorts import ENOUGH_HOSTS, Cohort, Past
from .judgement import Judged, Judgement

T = TypeVar("T")
_Compare = Callable[[Sensitivity], Comparison]
# From this many runs on, a host's own noise is known, and a rise that a fleet shows by chance leaves no doubt.
_SETTLED_RUNS = 6


def judge(
    current: Sequence[Sample],
    earlier: Sequence[Sample],
    baseline: Baseline | None = None,
    policy: Policy = DEFAULT_POLICY,
) -> Judgement:
    """Judges a run's samples. `earlier` is oldest first. A named baseline takes the place of each group's own past."""
    usable = [host for host in current if host.usable]
    if baseline and baseline.image and all(host.facts.image == baseline.image for host in usable):
        baseline = Baseline(baseline.name, [one for one in baseline.samples if one.run != current[0].run])
    run = _Run(Judgement(policy), Past(earlier, current), baseline)
    run.gather(current)
    run.decide()
    for host in current:
        if host.weak and _lacks_a_main_figure(host):
            text = f"figures are weak ({', '.join(sorted(host.weak))}), and say nothing of what the host's calls cost."
            run.judgement.inconclusive.append(Judged(host).entry("weak", text))
        run.judgement.add_states(Judged(host), state_changes(host, run.past.of_host(host)))
    run.judgement.hosts = [host.name for host in current if host.calls]
    run.judgement.regressions.sort(key=lambda entry: (entry["host"] is not None, -(entry["ratio"] or float("inf"))))
    return run.judgement


@dataclass
class _Run:
    judgement: Judgement
    past: Past
    baseline: Baseline | None
    cohorts: list[Cohort] = field(default_factory=list)
    with_history: dict[Sample, _Compare] = field(default_factory=dict)
    with_peers: dict[Sample, _Compare] = field(default_factory=dict)

    def gather(self, current: Sequence[Sample]) -> None:
        usable = [host for host in current if host.usable]
        reference = Past(self.baseline.samples, current) if self.baseline else self.past
        histories = {host: self.past.of_host(host) for host in usable}
        fleet = _pool(histories, usable)
        for hosts in grouped(usable, lambda host: host.group).values():
            pool = _pool(histories, hosts, fleet)
            departed = self.past.absent_peers(hosts)
            stand_ins = departed if len(hosts) <= ENOUGH_HOSTS and not self.baseline else ()
            peers = Peers([*hosts, *stand_ins], departed, pool, self.judgement.policy.smallest)
            for host in hosts:
                self.with_history[host] = partial(against_history, host, histories[host], pool)
                self.with_peers[host] = partial(peers.compare, host, histories[host])
            for alike in grouped(hosts, lambda host: host.facts.image).values():
                self.cohorts.append(Cohort(alike, len(hosts) > 1, pool, self.past, self.baseline, reference))

    def decide(self) -> None:
        wholes = self._found({one: one.compare for one in self.cohorts if one.needs_judging}, GROUP_RATE)
        # Within a group that has slowed, its hosts are a family of their own, and need less evidence.
        families = [cohort.hosts for cohort, whole in wholes.items() if whole.slowdowns]
        taken = {host for hosts in families for host in hosts}
        histories: dict[Sample, Comparison] = {}
        for hosts in (*families, [host for host in self.with_history if host not in taken]):
            histories |= self._found({host: self.with_history[host] for host in hosts}, HOST_RATE)
        peers = self._found(self.with_peers, PEER_RATE)
        for cohort in self.cohorts:
            whole = wholes.get(cohort) or Comparison()
            if cohort in wholes:
                cohort.record(self.judgement, whole, [histories[host] for host in cohort.hosts])
            for host in cohort.hosts:
                self._record_host(host, histories[host], peers[host], whole, is_baseline=cohort.is_baseline)

    def _found(self, tests: Mapping[T, _Compare], rate: float) -> dict[T, Comparison]:
        """Makes the comparisons so that, however many they are, any raises a false alarm with at most that chance.

        This is Benjamini and Hochberg's procedure: the more that have slowed, the less evidence each needs.
        """
        if not tests:
            return {}
        smallest = self.judgement.policy.smallest
        results = {judged: test(Sensitivity(rate / len(tests), smallest)) for judged, test in tests.items()}
        found = int((false_discovery_control([one.chance for one in results.values()]) <= rate).sum())
        cutoff = rate * found / len(tests)
        for judged, test in tests.items():
            if found > 1 and results[judged].near_miss <= cutoff:
                results[judged] = test(Sensitivity(cutoff, smallest))
        return results

    def _record_host(
        self, host: Sample, history: Comparison, peers: Comparison, cohort: Comparison, *, is_baseline: bool
    ) -> None:
        judgement, judged = self.judgement, Judged(host)
        judgement.add_slowdowns(judged, "history", history, "before")
        news = [one for one in peers.slowdowns if not _is_reported(one, history) and not _is_reported(one, cohort)]
        judgement.add_slowdowns(judged, "peers", Comparison(peers.main, news), "on its peers")
        if history.slowdowns or news or is_baseline:
            return
        if cohort.main is None:
            judgement.add_chart(judged, history.main)
        if history.main and history.main.is_suspect and not _is_reported(history.main, cohort):
            if not (cohort.main and cohort.main.is_suspect):
                judgement.add_suspect(judged, history.main)
            return
        if _is_settled(history) or (judgement.policy.groups_only and cohort.main):
            return
        suspect = history.main and history.verdict != "pass" and history.main.shift.matters
        if suspect or all(one.verdict == "inconclusive" for one in (history, peers, cohort)):
            closest = next((one for one in (history, cohort, peers) if one.main), history)
            against = "its peers" if closest is peers else "earlier runs"
            judgement.add_question(judged, closest, against)


def _pool(histories: Mapping[Sample, list[Sample]], hosts: Iterable[Sample], wider: Pool | None = None) -> Pool:
    return Pool([[*histories[host], host] for host in hosts], wider)


def _lacks_a_main_figure(host: Sample) -> bool:
    return bool(np.isnan(host.costs[subjects_of(host.calls)[0].columns]).any())


def _is_settled(history: Comparison) -> bool:
    return bool(history.main and len(history.main.history) >= _SETTLED_RUNS and history.main.shift.is_precise)


def _is_reported(change: Movement, elsewhere: Comparison) -> bool:
    return any(
        (other.subject.name == change.subject.name or other.subject.may_explain(change.subject))
        and change.shift.size < other.shift.size + change.subject.smallest
        for other in elsewhere.slowdowns
    )
