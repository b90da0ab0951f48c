"""What else was going on while a program measured, and whether that weakens its figures."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from ..facts.cpu import CpuSeconds
from ..records.measurement import Conditions

# Shares of all CPUs' time. Medians of short batches shrug off less than this.
STEAL_LIMIT = 0.05
BUSY_LIMIT = 0.25


class Reading(NamedTuple):
    cpu: CpuSeconds
    clocksource: str | None


class Interval(NamedTuple):
    """One program's run."""

    before: Reading
    after: Reading
    seconds: float
    own_cpu_seconds: float


def conditions_during(intervals: Sequence[Interval]) -> Conditions:
    total = sum(each.after.cpu.total - each.before.cpu.total for each in intervals)
    steal = sum(each.after.cpu.steal - each.before.cpu.steal for each in intervals)
    others = sum(each.after.cpu.busy - each.before.cpu.busy - each.own_cpu_seconds for each in intervals)
    first, *later = [reading.clocksource for each in intervals for reading in (each.before, each.after)]
    return {
        "seconds": round(sum(each.seconds for each in intervals), 3),
        "clocksource": first,
        "clocksource_after": next((name for name in later if name != first), first),
        "steal_share": round(steal / total, 4) if total > 0 else None,
        "busy_share": round(max(others, 0) / total, 4) if total > 0 else None,
    }


def weaknesses(conditions: Conditions, *, emulated: bool) -> list[str]:
    quota = conditions.get("quota_cpus")
    holds = {
        "steal": (conditions["steal_share"] or 0) > STEAL_LIMIT,
        "busy": (conditions["busy_share"] or 0) > BUSY_LIMIT,
        "quota": bool(quota and quota < conditions["allowed_cpus"]),
        "emulated": emulated,
        "clocksource-changed": conditions["clocksource"] != conditions["clocksource_after"],
    }
    return [word for word, held in holds.items() if held]
