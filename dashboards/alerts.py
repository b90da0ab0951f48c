"""Alerts on the runs that were published."""

from __future__ import annotations

from .kit import rules
from .kit.influxql import BASIC, IN_USE, NOT_WEAK, REFERENCE_CALL, SLOWDOWN_RATIO, where

# Two weekly runs: a host alerts until a later run clears it, or until it has been gone this long.
STATE_DAYS = 15
HISTORY_DAYS = 35
_REFERENCE = f"\"benchmark\" = '{REFERENCE_CALL}'"
# A point without the mark must count. 3.x needs the fill for that, and 1.x a comparison that is false for a null.
_SLOWDOWNS = f"""SELECT "ratio" FROM (
        SELECT last("median_ns") / median("median_ns") AS "ratio", last("acknowledged") AS "acknowledged"
        FROM "timer_call" {where(_REFERENCE, BASIC, IN_USE, NOT_WEAK)} GROUP BY "host", "instance_type" fill(0)
    ) WHERE ("acknowledged" = 1) = (false) GROUP BY "host", "instance_type" """


def for_grafana() -> rules.Json:
    found = [
        _rule(
            "fallback",
            "Clocksource fell back",
            "{{ $labels.host }} has lost the TSC, or runs on a source of last resort. Run the audit playbook on it.",
            f'SELECT last("fell_back") FROM "timer_host" {where()} GROUP BY "host"',
            page="host-detail",
        ),
        _rule(
            "syscall",
            "Clock reads are system calls",
            "Every clock read on {{ $labels.host }} enters the kernel. Run the compare playbook on it.",
            f'SELECT last("syscall_reads") FROM "timer_host" {where()} GROUP BY "host"',
            page="host-detail",
        ),
        _rule(
            "slowdown",
            "Clock reads got slower",
            'A clock read on {{ $labels.host }} costs {{ printf "%.2f" $values.B.Value }} times the usual. '
            "Run the recheck playbook to tell noise from a real change.",
            _SLOWDOWNS,
            page="regression-review",
            above=SLOWDOWN_RATIO,
            days=HISTORY_DAYS,
        ),
        _rule(
            "regressions",
            "The regression check failed",
            "The newest run that was checked has {{ $values.B.Value }} regressions that nobody has acknowledged. "
            "Open its report, and fix or acknowledge each.",
            f'SELECT last("run_regressions") FROM "timer_host" {where()}',
            page="regression-review",
        ),
    ]
    return rules.group("fleetclock", "10m", found)


def _rule(
    name: str, title: str, summary: str, query: str, *, page: str, above: float = 0, days: int = STATE_DAYS
) -> rules.Json:
    # Nothing changes between runs, so there is no point in waiting.
    return rules.rule(name, title, summary, rules.above(rules.Window(query, days * 86400), above), page=page)
