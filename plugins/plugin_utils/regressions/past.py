"""The runs before the judged one, looked up by machine and by group."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Sequence

from .comparisons import grouped
from .samples import Sample, merged


class Past:
    def __init__(self, samples: Sequence[Sample], current: Sequence[Sample]) -> None:
        """`samples` are oldest first."""
        runs = grouped((*samples, *current), lambda one: one.run)
        # Containers of one machine, or clones with a careless serial number, share an id.
        holders = (Counter([one.instance_id for one in run]) for run in runs.values())
        self._shared_ids = {instance_id for run in holders for instance_id, count in run.items() if count > 1}
        self._order = {run: position for position, run in enumerate(runs)}
        self._samples = samples
        self._by_machine = grouped(samples, self.machine)
        usable = [one for one in samples if one.usable]
        self._by_group = grouped(usable, lambda one: one.group)
        self._usable = usable
        self._runs_of: dict[str, list[list[Sample]]] = {}

    def machine(self, sample: Sample) -> tuple[str | None, str | None]:
        by_id_alone = sample.instance_id and sample.instance_id not in self._shared_ids
        return sample.instance_id, None if by_id_alone else sample.name

    def of_host(self, host: Sample) -> list[Sample]:
        """Names get reused, so a name counts only where one side has no instance id."""
        if not host.instance_id:
            return self._by_name.get(host.name, [])
        nameless, own = self._by_machine.get((None, host.name)), self._by_machine.get(self.machine(host), [])
        return sorted(nameless + own, key=lambda one: self._order[one.run]) if nameless else own

    def joined_late(self, host: Sample) -> bool:
        """Whether the group has a past that the host's own history does not cover."""
        own, group = self.of_host(host), self.of_hardware(host)
        return not own or bool(group and self._order[group[0].run] < self._order[own[0].run])

    def of_hardware(self, host: Sample) -> list[Sample]:
        """The same instance type with another CPU model will do where the group itself is new."""
        kind = host.facts.instance_type
        return self._by_group.get(host.group) or (self._by_type.get(kind, []) if kind else [])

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
