"""Puts what the comparisons found into the words and fields of regressions.json, and applies the policy to it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple, Sequence

from ..comparing.comparisons import Comparison, Movement
from ..comparing.states import StateChange, with_others
from ..policy import DEFAULT_POLICY, Policy
from ..samples import PARTS, Call, Facts, Sample, table
from ..verdicts import Chart, FactChange, VerdictEntry

_FACT_NAMES = {
    "jvm": "JVM",
    "cpu_model": "CPU model",
    "instance_type": "instance type",
    "audit_rules": "audit rules",
    "tool_version": "fleetclock",
}
_CHARTED_RUNS = 60
MAX_CHARTS = 12


@dataclass(frozen=True)
class Judged:
    """A host, or the hosts of a group that run one image."""

    sample: Sample
    members: Sequence[Sample] = ()

    @property
    def is_group(self) -> bool:
        return bool(self.members)

    @property
    def label(self) -> str:
        image = self.sample.facts.image
        return f"{self.sample.group}, image {image}" if image and self.is_group else self.sample.group

    @property
    def title(self) -> str:
        return self.label if self.is_group else self.sample.name

    def entry(self, kind: str, text: str) -> VerdictEntry:
        facts = self.sample.facts
        return {
            "host": None if self.is_group else self.sample.name,
            "kind": kind,
            "message": f"{self.title}: {text}",
            "group": self.label,
            "instance_type": facts.instance_type,
            "cpu_model": facts.cpu_model,
            "image": facts.image,
        }

    def slowdown_entries(
        self, kind: str, comparison: Comparison, against: str
    ) -> Iterator[tuple[VerdictEntry, Movement]]:
        """An entry for each slowdown. Single calls that slowed in the same run share one, under the worst of them."""
        together: dict[tuple[str, str], list[Movement]] = {}
        for change in sorted(comparison.slowdowns, key=lambda one: -one.ratio):
            subject = change.subject
            shared = subject.name if subject.scope == "language" else subject.scope
            together.setdefault((shared, change.bad.run), []).append(change)
        named = set()
        for worst, *others in together.values():
            if worst.subject.name not in named:
                named.add(worst.subject.name)
                more = len({one.subject.name for one in others} - {worst.subject.name})
                yield self._slowdown(kind, worst, more, against), worst

    def chart(self, change: Movement) -> Chart:
        call, history = change.example.call, change.history[-_CHARTED_RUNS:]
        return {
            "title": f"{self.title}: {change.subject.name}",
            "benchmark": call.name,
            "before_ns": round(change.example.before_ns, 2),
            "first_bad_run": change.bad.run if change.slower else None,
            "points": [
                {"run": one.run, "started": one.started, "ns": round(math.exp(cost), 2)}
                for one, (cost,) in zip(history, table(history, (call,)))
                if not math.isnan(cost)
            ],
        }

    def _slowdown(self, kind: str, change: Movement, others: int, against: str) -> VerdictEntry:
        example, before, after = change.example
        costs = f"{before:,.1f} to {after:,.1f} ns"
        slower = f"{change.ratio - 1:.0%} more than {against}"
        if change.ratio >= 2:
            slower = f"{change.ratio:.1f} times as much as {against}"
        if change.subject.scope == "scaling":
            kind = "scaling" if kind == "history" else kind
            calls = with_others(example.name, others)
            text = f"scaling collapsed for {calls}: next to one worker, {example.threads} pay {slower} ({costs} a call)"
        elif change.subject.scope == "call":
            besides = f"; {others} more slowed with it" if others else ""
            text = f"{example.name} costs {slower} ({costs}{besides})"
        else:
            text = f"{change.subject.name} cost {slower} ({example.name}: {costs})"
        return {
            **self.regression(kind, text, change.good, change.bad),
            "subject": change.subject.name,
            "ratio": round(change.ratio, 3),
            "benchmark": example.benchmark,
            "before_ns": round(before, 2),
            "after_ns": round(after, 2),
        }

    def regression(self, kind: str, text: str, good: Sample, bad: Sample) -> VerdictEntry:
        changes = _changes(good.facts, bad.facts)
        dated = kind not in ("peers", "baseline")
        others = [one for one in changes if one["what"] != kind]
        listed = "; ".join(f"{one['what']} {one['before']} → {one['after']}" for one in others)
        if dated:
            besides = f"Also changed: {listed}." if listed else "No other change was recorded."
            text += f", since run {bad.run}. {besides}"
        else:
            text += f". Differences: {listed}." if listed else "."
        return {
            **self.entry(kind, text),
            "subject": "",
            "ratio": None,
            "benchmark": None,
            "before_ns": None,
            "after_ns": None,
            "first_bad_run": bad.run if dated else None,
            "first_bad_started": bad.started if dated else None,
            "changes": changes,
        }


def _changes(good: Facts, bad: Facts) -> list[FactChange]:
    """The facts that differ. Of one with several parts, only the parts that differ."""
    changes: list[FactChange] = []
    for name, old, new in zip(Facts._fields, good, bad):
        if old and new and old != new:
            olds, news = old.split(PARTS), new.split(PARTS)
            before = PARTS.join(part for part in olds if part not in news) or "none"
            after = PARTS.join(part for part in news if part not in olds) or "none"
            changes.append({"what": _FACT_NAMES.get(name, name), "before": before, "after": after})
    return changes


class Accusation(NamedTuple):
    """A slowdown, in the terms in which a second visit can check it."""

    entry: VerdictEntry
    hosts: list[str]
    call: Call
    # A cost below this is as it was.
    limit_ns: float


@dataclass
class Judgement:
    policy: Policy = DEFAULT_POLICY
    regressions: list[VerdictEntry] = field(default_factory=list)
    noted: list[VerdictEntry] = field(default_factory=list)
    inconclusive: list[VerdictEntry] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    accusations: list[Accusation] = field(default_factory=list)
    _charted: list[tuple[Judged, Movement]] = field(default_factory=list)

    def add_slowdowns(self, judged: Judged, kind: str, comparison: Comparison, against: str) -> None:
        for entry, change in judged.slowdown_entries(kind, comparison, against):
            self._accuse(judged, entry, change)
            self._add(entry, change.bad_runs)
            self.add_chart(judged, change)

    def add_suspect(self, judged: Judged, change: Movement) -> None:
        call, before, after = change.example
        doubt = "Some hosts flip between two such levels, so it takes more runs to tell."
        if change.began_with_load:
            doubt = "Other work has begun to run beside the benchmark, which may be the cause."
        costs = f"{call.name}: {before:,.1f} to {after:,.1f} ns"
        entry = judged.entry("suspect", f"{change.subject.name} cost {change.ratio - 1:.0%} more ({costs}). {doubt}")
        entry["ratio"] = round(change.ratio, 3)
        self._accuse(judged, entry, change)
        self.inconclusive.append(entry)

    def _accuse(self, judged: Judged, entry: VerdictEntry, change: Movement) -> None:
        call, before, after = change.example
        if judged.is_group:
            # A group is judged by its median, so some of its hosts may be as fast as ever.
            costs = table(judged.members, (call,))[:, 0].tolist()
            middle = math.log(before * after) / 2
            entry["hosts"] = [host.name for host, cost in zip(judged.members, costs) if cost > middle]
        limit = before * math.exp(change.subject.smallest / 2)
        self.accusations.append(Accusation(entry, entry.get("hosts", [judged.sample.name]), call, limit))

    def add_states(self, judged: Judged, changes: Sequence[StateChange]) -> None:
        for change in changes:
            entry, usual = judged.regression(change.kind, change.text, change.good, change.bad), judged.sample
            if judged.is_group:
                alike = (host for host in judged.members if host.facts.clocksource == usual.facts.clocksource)
                if change.kind == "syscall":
                    alike = (host for host in judged.members if host.by_syscall >= usual.by_syscall)
                entry["hosts"] = [host.name for host in alike]
            # No noise makes a kernel change its source, so one run is proof.
            self._add(entry, None)

    def add_question(self, judged: Judged, comparison: Comparison, against: str) -> None:
        if change := comparison.main:
            margin = math.expm1(2 * change.shift.error)
            text = f"{change.subject.name} are at {change.ratio - 1:+.0%} ± {margin:.0%} against {against}, "
            text += "which neither shows nor rules out a slowdown. Measure again."
            self.inconclusive.append(judged.entry("noisy", text))
        else:
            text = f"there are no sound figures of the same calls and hardware in {against}."
            self.inconclusive.append(judged.entry("no-baseline", text))

    def add_chart(self, judged: Judged, change: Movement | None) -> None:
        if change and change.history:
            self._charted.append((judged, change))

    def charts(self) -> list[Chart]:
        """The charts to keep: slowdowns before steady histories, groups before hosts, and the worst first."""
        ranked = sorted(self._charted, key=lambda one: (not one[1].slower, not one[0].is_group, -one[1].shift.size))
        return [judged.chart(change) for judged, change in ranked[:MAX_CHARTS]]

    def _add(self, entry: VerdictEntry, bad_runs: int | None) -> None:
        if self.policy.groups_only and entry["host"] is not None:
            self.noted.append({**entry, "reason": "Only groups fail the gate."})
        elif bad_runs is not None and bad_runs < self.policy.bad_runs:
            reason = f"That is {bad_runs} of the {self.policy.bad_runs} bad runs in a row that fail the gate."
            self.noted.append({**entry, "reason": reason})
        else:
            self.regressions.append(entry)
