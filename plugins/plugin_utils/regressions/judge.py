"""Decides which comparisons each host and group of a run gets, and collects their outcomes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Sequence

import numpy as np

from .comparisons import against_baseline, against_groups_past, against_history, grouped
from .entries import Judged, doubt
from .movement import Comparison, Movement
from .noise import noise_between_runs, spread_of
from .past import Past
from .peers import against_peers
from .samples import Sample, merged
from .states import state_changes
from .subjects import subjects_of
from .verdicts import Chart, Entry

MAX_CHARTS = 12
_ENOUGH_PEERS = 3


class Baseline(NamedTuple):
    name: str
    samples: Sequence[Sample]
    # Hosts that run the baseline's own image are no candidates while others are.
    image: str | None = None


@dataclass
class Judgement:
    regressions: list[Entry] = field(default_factory=list)
    inconclusive: list[Entry] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    _charted: list[tuple[Judged, Movement]] = field(default_factory=list)

    def add_slowdowns(self, judged: Judged, kind: str, comparison: Comparison, against: str) -> None:
        for entry, change in judged.slowdown_entries(kind, comparison, against):
            self.regressions.append(entry)
            self.add_chart(judged, change)

    def add_chart(self, judged: Judged, change: Movement | None) -> None:
        if change and change.history:
            self._charted.append((judged, change))

    def charts(self) -> list[Chart]:
        """Slowdowns before steady histories, groups before hosts, and the worst first."""
        ranked = sorted(self._charted, key=lambda one: (not one[1].slower, not one[0].is_group, -one[1].ratio))
        return [judged.chart(change) for judged, change in ranked[:MAX_CHARTS]]


def judge(current: Sequence[Sample], earlier: Sequence[Sample], baseline: Baseline | None = None) -> Judgement:
    """`earlier` is oldest first. A named baseline takes the place of each group's own past."""
    judgement, past = Judgement(), Past(earlier, current)
    for host in current:
        judgement.regressions += map(Judged(host).state_entry, state_changes(host, past.of_host(host)))
        if host.calls:
            judgement.hosts.append(host.name)
        if host.calls and np.isnan(host.costs[subjects_of(host.calls)[0].columns]).any():
            judgement.inconclusive.append(_weak(host))
    usable = [host for host in current if host.usable]
    if baseline and baseline.image and all(host.facts.image == baseline.image for host in usable):
        baseline = Baseline(baseline.name, [one for one in baseline.samples if one.run != current[0].run])
    reference = Past(baseline.samples, current) if baseline else past
    for hosts in grouped(usable, lambda host: host.group).values():
        _Group(judgement, hosts, past, baseline, reference).judge()
    judgement.regressions.sort(key=lambda entry: (entry["host"] is not None, -(entry["ratio"] or float("inf"))))
    return judgement


@dataclass
class _Group:
    """The hosts of one instance type and CPU model. Those of them that run one image are a cohort."""

    judgement: Judgement
    hosts: list[Sample]
    past: Past
    baseline: Baseline | None
    reference: Past

    def judge(self) -> None:
        few = len(self.hosts) <= _ENOUGH_PEERS and not self.baseline
        peers = dict(zip(self.hosts, against_peers(self.hosts, self.past.absent_peers(self.hosts) if few else ())))
        noise = noise_between_runs(map(self.past.of_host, self.hosts))
        for cohort in grouped(self.hosts, lambda host: host.facts.image).values():
            own = [against_history(host, self.past.of_host(host), noise) for host in cohort]
            whole = self._judge_cohort(cohort, own)
            for host, history in zip(cohort, own):
                self._judge_host(host, history, peers[host], whole)

    def _judge_cohort(self, cohort: list[Sample], own: list[Comparison]) -> Comparison:
        has_new_hosts = any(history.main is None for history in own)
        has_newcomers = has_new_hosts or any(map(self.past.joined_late, cohort))
        named = self.baseline and not self._is_baseline(cohort[0])
        if not named and len(cohort) < _ENOUGH_PEERS and (not has_newcomers or all(one.slowdowns for one in own)):
            # Their own histories say it all.
            return Comparison()
        judged = Judged(merged(cohort), is_group=True)
        if self.baseline and named:
            kind, against = "baseline", self.baseline.name
            hosts = self.reference.of_hardware(judged.sample)
            before = [merged([one for one in hosts if one.run == hosts[-1].run])] if hosts else []
            whole = against_baseline(cohort, hosts)
        else:
            kind, against = "group", "before"
            hosts, before = self.past.of_hardware(judged.sample), self.past.of_cohort(judged.sample)
            last_run = [one for one in hosts if one.run == hosts[-1].run]
            whole = against_groups_past(judged.sample, before, max(spread_of(cohort), spread_of(last_run)))

        self.judgement.groups.append(judged.label)
        self.judgement.add_slowdowns(judged, kind, whole, against)
        if not whole.slowdowns:
            self.judgement.add_chart(judged, whole.main)
        if named or has_newcomers:
            self.judgement.regressions += map(judged.state_entry, state_changes(judged.sample, before))
        needs_an_answer = named if self.baseline else has_new_hosts and len(self.hosts) > 1
        if whole.verdict == "inconclusive" and needs_an_answer:
            self.judgement.inconclusive.append(_open_question(judged, whole, against if named else "earlier runs"))
        return whole

    def _judge_host(self, host: Sample, history: Comparison, peers: Comparison, cohort: Comparison) -> None:
        judged = Judged(host)
        self.judgement.add_slowdowns(judged, "history", history, "before")
        news = [one for one in peers.slowdowns if not _is_reported(one, history) and not _is_reported(one, cohort)]
        self.judgement.add_slowdowns(judged, "peers", Comparison(peers.main, news), "on its peers")
        if history.slowdowns or news or self._is_baseline(host):
            return
        if cohort.main is None:
            self.judgement.add_chart(judged, history.main)
        suspect = history.main and history.verdict != "pass" and history.main.shift.size > history.main.subject.smallest
        if suspect or all(one.verdict == "inconclusive" for one in (history, peers, cohort)):
            closest = next((one for one in (history, cohort, peers) if one.main), history)
            against = "its peers" if closest is peers else "earlier runs"
            self.judgement.inconclusive.append(_open_question(judged, closest, against))

    def _is_baseline(self, host: Sample) -> bool:
        return bool(self.baseline and self.baseline.image and self.baseline.image == host.facts.image)


def _is_reported(change: Movement, elsewhere: Comparison) -> bool:
    return any(
        (other.subject.name == change.subject.name or other.subject.may_explain(change.subject))
        and change.shift.size < other.shift.size + change.subject.smallest
        for other in elsewhere.slowdowns
    )


def _open_question(judged: Judged, comparison: Comparison, against: str) -> Entry:
    if comparison.main:
        return judged.entry("noisy", doubt(comparison.main, against))
    return judged.entry("no-baseline", f"there are no sound figures of the same calls and hardware in {against}.")


def _weak(host: Sample) -> Entry:
    text = f"figures are weak ({', '.join(sorted(host.weak))}). Measure again when the host is quiet."
    return Judged(host).entry("weak", text)
