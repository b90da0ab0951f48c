"""Cohorts: the hosts of one instance type, CPU model and image, and the past that they are held against."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Sequence

from ..comparing.comparisons import Comparison, against_baseline, against_groups_past
from ..comparing.pool import Pool, spread_of
from ..comparing.states import state_changes
from ..policy import Sensitivity
from ..samples import Baseline, Sample, grouped, merged
from .judgement import Judged, Judgement

ENOUGH_HOSTS = 3


class Past:
    """The samples of earlier runs, oldest first, looked up by machine and by group."""

    def __init__(self, samples: Sequence[Sample], current: Sequence[Sample]) -> None:
        runs = grouped((*samples, *current), lambda one: one.run)
        # Containers of one machine, or clones with a careless serial number, share an id.
        holders = (Counter([one.instance_id for one in run]) for run in runs.values())
        self._shared_ids = {instance_id for run in holders for instance_id, count in run.items() if count > 1}
        self._order = {run: position for position, run in enumerate(runs)}
        self._samples = samples
        self._by_machine = grouped(samples, self.machine)
        self._usable = [one for one in samples if one.usable]
        self._by_group = grouped(self._usable, lambda one: one.group)
        self._runs_of: dict[str, list[list[Sample]]] = {}

    def machine(self, sample: Sample) -> tuple[str | None, str | None]:
        if sample.instance_id and sample.instance_id not in self._shared_ids:
            return sample.instance_id, None
        return sample.instance_id, sample.name

    def of_host(self, host: Sample) -> list[Sample]:
        """A host's own history. Names get reused, so a name counts only where one side has no instance id."""
        if not host.instance_id:
            return self._by_name.get(host.name, [])
        nameless, own = self._by_machine.get((None, host.name)), self._by_machine.get(self.machine(host), [])
        return sorted(nameless + own, key=lambda one: self._order[one.run]) if nameless else own

    def joined_late(self, host: Sample) -> bool:
        """Whether the group has a past that the host's own history does not cover."""
        own, group = self.of_host(host), self.of_hardware(host)
        return not own or bool(group and self._order[group[0].run] < self._order[own[0].run])

    def of_hardware(self, host: Sample) -> list[Sample]:
        """The history of a host's group or, if that is new, of its instance type with any CPU model."""
        kind = host.facts.instance_type
        if kind and host.group not in self._by_group:
            return self._by_type.get(kind, [])
        return self._by_group.get(host.group, [])

    def runs_of_hardware(self, host: Sample) -> list[list[Sample]]:
        if host.group not in self._runs_of:
            self._runs_of[host.group] = list(grouped(self.of_hardware(host), lambda one: one.run).values())
        return self._runs_of[host.group]

    def of_cohort(self, host: Sample) -> list[Sample]:
        """The median host of each earlier run. While an image rolls out, only the hosts that have it count."""
        runs = self.runs_of_hardware(host)
        return [merged([one for one in run if one.facts.image == host.facts.image] or run) for run in runs]

    def absent_peers(self, hosts: Sequence[Sample]) -> list[Sample]:
        """The last sample of each other machine of the hosts' group."""
        own = {one for host in hosts for one in self.of_host(host)}
        others = [one for one in self._by_group.get(hosts[0].group, []) if one not in own]
        return list({self.machine(one): one for one in others}.values())

    @cached_property
    def _by_name(self) -> dict[str, list[Sample]]:
        return grouped(self._samples, lambda one: one.name)

    @cached_property
    def _by_type(self) -> dict[str | None, list[Sample]]:
        return grouped(self._usable, lambda one: one.facts.instance_type)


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
        """Whether to judge it as a whole. For one or two known hosts, their own histories say it all."""
        return bool(self._named) or len(self.hosts) >= ENOUGH_HOSTS or self._has_newcomers

    def compare(self, sensitivity: Sensitivity) -> Comparison:
        if self._named:
            return against_baseline(self.hosts, self.reference.of_hardware(self._typical), sensitivity)
        spread = max(spread_of(self.hosts), spread_of(self._last_run))
        return against_groups_past(self.hosts, self._before, spread, self.pool, sensitivity)

    def record(self, judgement: Judgement, whole: Comparison, own: Sequence[Comparison]) -> None:
        """Adds the cohort's outcome to the judgement. `own` has each host's comparison with its history."""
        groups_only, named = judgement.policy.groups_only, self._named
        if not (named or groups_only) and len(self.hosts) < ENOUGH_HOSTS and all(one.slowdowns for one in own):
            return
        judged = Judged(self._typical, self.hosts)
        judgement.groups.append(judged.label)
        kind, against = ("baseline", named.name) if named else ("group", "before")
        judgement.add_slowdowns(judged, kind, whole, against)
        if not whole.slowdowns:
            judgement.add_chart(judged, whole.main)
        if named or groups_only or self._has_newcomers:
            judgement.add_states(judged, state_changes(self._typical, self._before))
        has_new_hosts = any(one.main is None for one in own)
        needs_an_answer = named if self.baseline else has_new_hosts and self.has_peers
        if whole.main and whole.main.is_suspect and not whole.slowdowns:
            judgement.add_suspect(judged, whole.main)
        elif whole.verdict == "inconclusive" and needs_an_answer:
            against = named.name if named else "earlier runs"
            judgement.add_question(judged, whole, against)
        elif needs_an_answer or has_new_hosts:
            self._record_lost_languages(judgement, judged)

    def _record_lost_languages(self, judgement: Judgement, judged: Judged) -> None:
        """Notes each language that no host measured any more: C says nothing of an image whose JVM crashes."""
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
        past = self.reference if self._named else self.past
        runs = past.runs_of_hardware(self._typical)
        return runs[-1] if runs else []

    @cached_property
    def _before(self) -> list[Sample]:
        if self._named:
            return [merged(self._last_run)] if self._last_run else []
        return self.past.of_cohort(self._typical)
