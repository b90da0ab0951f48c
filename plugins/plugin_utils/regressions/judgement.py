"""Collects the outcomes of a run's comparisons, and sets apart those that the policy does not fail."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Sequence

from .entries import Judged, doubt
from .movement import Comparison, Movement
from .policy import DEFAULT_POLICY, Policy
from .samples import Call, table
from .states import StateChange
from .verdicts import Chart, Entry

MAX_CHARTS = 12


class Accusation(NamedTuple):
    """A slowdown, in the terms in which a second visit can check it."""

    entry: Entry
    hosts: list[str]
    call: Call
    # A cost below this is as it was.
    limit_ns: float
    under_load: bool


@dataclass
class Judgement:
    policy: Policy = DEFAULT_POLICY
    regressions: list[Entry] = field(default_factory=list)
    noted: list[Entry] = field(default_factory=list)
    inconclusive: list[Entry] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    accusations: list[Accusation] = field(default_factory=list)
    _charted: list[tuple[Judged, Movement]] = field(default_factory=list)

    def add_slowdowns(self, judged: Judged, kind: str, comparison: Comparison, against: str) -> None:
        for entry, change in judged.slowdown_entries(kind, comparison, against):
            call, before, after = change.example
            if judged.is_group:
                # A group is judged by its median, so some of its hosts may be as fast as ever.
                costs = table(judged.members, (call,))[:, 0].tolist()
                middle = math.log(before * after) / 2
                entry["hosts"] = [host.name for host, cost in zip(judged.members, costs) if cost > middle]
            self._add(entry, change.bad_runs)
            limit = before * math.exp(change.subject.smallest / 2)
            hosts, under_load = entry.get("hosts", [judged.sample.name]), judged.sample.costs is judged.sample.floors
            self.accusations.append(Accusation(entry, hosts, call, limit, under_load))
            self.add_chart(judged, change)

    def add_states(self, judged: Judged, changes: Sequence[StateChange]) -> None:
        for change in changes:
            entry, usual = judged.state_entry(change), judged.sample
            if judged.is_group:
                alike = (host for host in judged.members if host.facts.clocksource == usual.facts.clocksource)
                if change.kind == "syscall":
                    alike = (host for host in judged.members if host.by_syscall >= usual.by_syscall)
                entry["hosts"] = [host.name for host in alike]
            # No noise makes a kernel change its source, so one run is proof.
            self._add(entry, None)

    def add_question(self, judged: Judged, comparison: Comparison, against: str) -> None:
        if comparison.main:
            self.inconclusive.append(judged.entry("noisy", doubt(comparison.main, against)))
        else:
            text = f"there are no sound figures of the same calls and hardware in {against}."
            self.inconclusive.append(judged.entry("no-baseline", text))

    def add_chart(self, judged: Judged, change: Movement | None) -> None:
        if change and change.history:
            self._charted.append((judged, change))

    def charts(self) -> list[Chart]:
        """Slowdowns before steady histories, groups before hosts, and the worst first."""
        ranked = sorted(self._charted, key=lambda one: (not one[1].slower, not one[0].is_group, -one[1].shift.size))
        return [judged.chart(change) for judged, change in ranked[:MAX_CHARTS]]

    def _add(self, entry: Entry, bad_runs: int | None) -> None:
        if self.policy.groups_only and entry["host"] is not None:
            self.noted.append({**entry, "reason": "Only groups fail the gate."})
        elif bad_runs is not None and bad_runs < self.policy.bad_runs:
            reason = f"That is {bad_runs} of the {self.policy.bad_runs} bad runs in a row that fail the gate."
            self.noted.append({**entry, "reason": reason})
        else:
            self.regressions.append(entry)
