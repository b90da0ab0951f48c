"""What the clock costs real workloads, from the profile playbook."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import marks
from ..kit.influxql import HOSTS, where
from ..kit.page import page
from ..kit.panels import HOST, SEEN, Column, Steps, history, listing, ranking

_PROFILES = f"""FROM "timer_host" {where(HOSTS, "run_kind = 'profile'")}"""
_BY_HOST = 'GROUP BY "host"'
_HEAVY: Steps = ((0.05, "orange"), (0.2, "red"))
_REGAIN = Column("profile_estimate_cores_regained", "Cores to regain, estimated")
_COLUMNS = [
    Column("profile_target", "Profiled"),
    Column("clocksource_current", "Clocksource"),
    Column("profile_ci_low", "At least", "percentunit"),
    Column("profile_ci_high", "At most", "percentunit"),
    Column("profile_clock_cores", "Cores in the clock"),
    Column("profile_syscalls_per_second", "System calls a second", "short"),
    Column("profile_estimate_clocksource", "Best source"),
    _REGAIN,
]


def dashboard() -> Dashboard:
    fields = ", ".join(f'"{column.name}"' for column in _COLUMNS)
    return page(
        "Workloads",
        "How much of each profiled workload's CPU goes to reading the time, and what a switch would give back.",
        [
            [
                ranking(
                    "CPU in the clock",
                    "Each host's latest profile.",
                    f'SELECT last("profile_clock_cpu_share") {_PROFILES} {_BY_HOST}',
                    "$tag_host",
                    unit="percentunit",
                    steps=_HEAVY,
                ),
                history(
                    "CPU in the clock over time",
                    "One point for each profile. A change of clocksource shows as a step.",
                    f'SELECT "profile_clock_cpu_share" {_PROFILES} {_BY_HOST}',
                    "$tag_host",
                    unit="percentunit",
                ),
            ],
            [
                listing(
                    "Cores to be regained",
                    "Each host's latest profile. The estimate needs a comparison of that host from before the profile.",
                    f'SELECT last("profile_clock_cpu_share") AS "share", {fields} {_PROFILES} {_BY_HOST}',
                    [HOST, *_COLUMNS[:2], Column("share", "Share", "percentunit", _HEAVY), *_COLUMNS[2:], SEEN],
                    largest_first=_REGAIN,
                ).height(14)
            ],
        ],
        annotations=[marks.rollouts()],
    )
