"""Puts a change into words, and into the fields that regressions.json promises."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Iterator, Sequence

from .movement import Comparison, Movement
from .samples import Facts, Sample, table
from .states import StateChange, with_others
from .verdicts import Chart, Entry, FactChange

_FACT_NAMES = {"jvm": "JVM", "cpu_model": "CPU model", "instance_type": "instance type", "tool_version": "fleetclock"}
_CHARTED_RUNS = 60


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
        return self.sample.group + (f", image {image}" if image and self.is_group else "")

    @property
    def title(self) -> str:
        return self.label if self.is_group else self.sample.name

    def entry(self, kind: str, text: str) -> Entry:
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

    def state_entry(self, change: StateChange) -> Entry:
        return self._regression(change.kind, change.text, change.good, change.bad)

    def slowdown_entries(self, kind: str, comparison: Comparison, against: str) -> Iterator[tuple[Entry, Movement]]:
        """Single calls that slowed in the same run make one entry, under the worst of them."""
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

    def _slowdown(self, kind: str, change: Movement, others: int, against: str) -> Entry:
        example, before, after = change.example
        costs = f"{before:,.1f} to {after:,.1f} ns"
        slower = f"{amount(change.ratio)} {'as much as' if change.ratio >= 2 else 'more than'} {against}"
        if change.subject.scope == "scaling":
            kind = "scaling" if kind == "history" else kind
            calls = with_others(example.name, others)
            text = f"scaling collapsed for {calls}: next to one worker, {example.threads} pay {slower} ({costs} a call)"
        elif change.subject.scope == "call":
            text = f"{example.name} costs {slower} ({costs}{f'; {others} more slowed with it' if others else ''})"
        else:
            text = f"{change.subject.name} cost {slower} ({example.name}: {costs})"
        return {
            **self._regression(kind, text, change.good, change.bad),
            "subject": change.subject.name,
            "ratio": round(change.ratio, 3),
            "benchmark": example.benchmark,
            "before_ns": round(before, 2),
            "after_ns": round(after, 2),
        }

    def _regression(self, kind: str, text: str, good: Sample, bad: Sample) -> Entry:
        changes = changes_between(good.facts, bad.facts)
        dated = kind not in ("peers", "baseline")
        others = [one for one in changes if one["what"] != kind]
        listed = "; ".join(f"{one['what']} {one['before']} → {one['after']}" for one in others)
        if dated:
            text += f", since run {bad.run}. " + (
                f"Also changed: {listed}." if listed else "No other change was recorded."
            )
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


def changes_between(before: Facts, after: Facts) -> list[FactChange]:
    return [
        {"what": _FACT_NAMES.get(name, name), "before": old, "after": new}
        for name, old, new in zip(Facts._fields, before, after)
        if old and new and old != new
    ]


def amount(ratio: float) -> str:
    return f"{ratio:.1f} times" if ratio >= 2 else f"{ratio - 1:.0%}"


def doubt(change: Movement, against: str) -> str:
    margin = math.expm1(2 * change.shift.error)
    return (
        f"{change.subject.name} are at {change.ratio - 1:+.0%} ± {margin:.0%} against {against}, "
        "which neither shows nor rules out a slowdown. Measure again."
    )
