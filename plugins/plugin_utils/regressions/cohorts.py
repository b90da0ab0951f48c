"""The hosts of one instance type, CPU model and image, against their group's past or a named baseline."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Sequence

from .comparisons import against_baseline, against_groups_past
from .entries import Judged
from .judgement import Judgement
from .movement import Comparison
from .noise import Pool, spread_of
from .past import Past
from .policy import Hurdle
from .samples import Sample, merged
from .states import state_changes

ENOUGH_HOSTS = 3


class Baseline(NamedTuple):
    name: str
    samples: Sequence[Sample]
    # Hosts that run the baseline's own image are no candidates while others are.
    image: str | None = None


@dataclass(eq=False)
class Cohort:
    hosts: list[Sample]
    # Whether other hosts of the run have this hardware.
    has_peers: bool
    pool: Pool
    past: Past
    baseline: Baseline | None
    # The baseline's samples, or else the past again.
    reference: Past

    @property
    def is_baseline(self) -> bool:
        return bool(self.baseline and self.baseline.image and self.baseline.image == self.hosts[0].facts.image)

    @property
    def needs_judging(self) -> bool:
        """For one or two hosts, their own histories say it all."""
        return bool(self._named) or len(self.hosts) >= ENOUGH_HOSTS or self._has_newcomers

    def compare(self, hurdle: Hurdle) -> Comparison:
        if self._named:
            return against_baseline(self.hosts, self.reference.of_hardware(self._typical), hurdle)
        spread = max(spread_of(self.hosts), spread_of(self._last_run))
        return against_groups_past(self.hosts, self._before, spread, self.pool, hurdle)

    def record(self, judgement: Judgement, whole: Comparison, own: Sequence[Comparison]) -> None:
        """`own` has each host's comparison with its history."""
        groups_only, named = judgement.policy.groups_only, self._named
        if not (named or groups_only) and len(self.hosts) < ENOUGH_HOSTS and all(one.slowdowns for one in own):
            return
        judged = Judged(self._typical, self.hosts)
        judgement.groups.append(judged.label)
        judgement.add_slowdowns(judged, "baseline" if named else "group", whole, named.name if named else "before")
        if not whole.slowdowns:
            judgement.add_chart(judged, whole.main)
        if named or groups_only or self._has_newcomers:
            judgement.add_states(judged, state_changes(self._typical, self._before))
        has_new_hosts = any(one.main is None for one in own)
        needs_an_answer = named if self.baseline else has_new_hosts and self.has_peers
        if whole.verdict == "inconclusive" and needs_an_answer:
            judgement.add_question(judged, whole, named.name if named else "earlier runs")
        elif needs_an_answer or has_new_hosts:
            self._record_lost_languages(judgement, judged)

    def _record_lost_languages(self, judgement: Judgement, judged: Judged) -> None:
        """Sound figures of C say nothing about an image on which the JVM crashes."""
        had = {call.language for call in self._before[-1].calls} if self._before else set()
        for language in sorted(had - {call.language for call in self._typical.calls}):
            where = self._named.name if self._named else "the run before"
            text = f"no host has figures for {language}, which {where} has. Their skips in the report say why."
            judgement.inconclusive.append(judged.entry("not-measured", text))

    @property
    def _named(self) -> Baseline | None:
        return None if self.is_baseline else self.baseline

    @cached_property
    def _typical(self) -> Sample:
        return merged(self.hosts)

    @cached_property
    def _has_newcomers(self) -> bool:
        unmeasured = (not any(one.usable for one in self.past.of_host(host)) for host in self.hosts)
        return any(unmeasured) or any(map(self.past.joined_late, self.hosts))

    @cached_property
    def _last_run(self) -> list[Sample]:
        runs = (self.reference if self._named else self.past).runs_of_hardware(self._typical)
        return runs[-1] if runs else []

    @cached_property
    def _before(self) -> list[Sample]:
        if self._named:
            return [merged(self._last_run)] if self._last_run else []
        return self.past.of_cohort(self._typical)
