"""Alerts on the watch's figures. Each is stated once, with its rule for Prometheus and for InfluxDB."""

from __future__ import annotations

from typing import NamedTuple

from .kit import rules
from .kit.influxql import where
from .kit.promql import labelled
from .kit.rules import Json, Window

SILENT_MINUTES = 5
# The early warnings' limits, which the watch's verdict shares.
# In an hour. One can come of a migration or a pause. Linux 6.1 rests five minutes after a skip, so it logs at most 12.
WARNING_NEAR_MISSES = 3
# Any proved offset is a fault. This is the least that gettimeofday can show to a program.
WARNING_OFFSET_NS = 1000
# Four fifths of the kernel's MAXFREQ. A sound crystal is within about 100.
WARNING_PPM = 400
# A system call costs more than this many reads through the vDSO, and a busy CPU costs less.
_DEARER = 3
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_INFO, _SUCCESS = "fleetclock_clocksource_info", "watch_last_success_timestamp_seconds"
_NEAR_MISS_COUNTERS = ("watchdog_retries_total", "watchdog_skips_total")
NEAR_MISSES = " + ".join(f'last("{name}") - min("{name}")' for name in _NEAR_MISS_COUNTERS)
# One cause makes one alert.
_UNLESS_FALLEN = "unless on (instance, job) fleetclock_clocksource_fell_back == 1"
_STANDING = '"clocksource_fell_back" = 0'


class Alert(NamedTuple):
    name: str
    title: str
    # What happened, and then the first step. {host} stands for the host.
    summary: str
    promql: str
    steps: list[Json]
    wait: str = "0s"
    severity: str = "warning"


def _select(value: str, *conditions: str, by: str = '"host"', seconds: int = SILENT_MINUTES * _MINUTE) -> Window:
    return Window(f'SELECT {value} FROM "timer_watch" {where(*conditions)} GROUP BY {by}', seconds)


def _hosts_by(tags: str) -> Window:
    each = _select('last("watch_success") AS "each"', by=f'"host", {tags}')
    return each._replace(query=f'SELECT count("each") FROM ({each.query}) GROUP BY {tags}')


def _differs() -> Alert:
    cost = labelled("fleetclock_clock_read_seconds", _INFO, "hardware")
    dearer = f"{cost} > on (hardware) group_left () ({_DEARER} * quantile by (hardware) (0.5, {cost}))"
    rare = f"2 * count by (hardware, current) ({_INFO}) < on (hardware) group_left () count by (hardware) ({_INFO})"
    either = f"({dearer}) or on (instance, job) ({_INFO} and on (hardware, current) ({rare}))"
    median = 'median("clock_read_seconds")'
    return Alert(
        "differs",
        "Host differs from its peers",
        f"{{host}} runs another source than most hosts with its hardware, or pays over {_DEARER} times what they do. "
        "Run the audit playbook on it.",
        f"group by (instance, job, hardware) ({either}) {_UNLESS_FALLEN}",
        rules.holds(
            f"$own > {_DEARER} * $usual || 2 * $alike < $peers",
            own=_select(median, _STANDING, by='"host", "hardware", "clocksource"'),
            usual=_select(median, by='"hardware"'),
            alike=_hosts_by('"hardware", "clocksource"'),
            peers=_hosts_by('"hardware"'),
        ),
        # Longer than most rollouts, during which hosts differ on purpose.
        wait="1h",
    )


def _silent() -> Alert:
    """Fires when the time of the last success stops moving, so that a host's wrong clock cannot hide its silence."""
    success, newest = f"fleetclock_{_SUCCESS}", _select(f'last("{_SUCCESS}")', seconds=_DAY)
    gone = f"last_over_time({success}[1d]) unless {success} and on (instance, job) up == 1"
    return Alert(
        "silent",
        "Host has gone silent",
        f"The check on {{host}} has not succeeded for {SILENT_MINUTES} minutes, so a fallback could go unseen. "
        "Read `journalctl -t fleetclock-watch` there.",
        f"group by (instance, job) (changes({success}[{SILENT_MINUTES}m]) == 0 or ({gone}))",
        rules.holds("$now == $earlier", now=newest, earlier=newest._replace(until=SILENT_MINUTES * _MINUTE)),
        # A new host's time has not moved yet either.
        wait="3m",
    )


def near_misses_in(span: str) -> str:
    """PromQL. increase() would extrapolate, and could make two near misses into three."""
    return " + ".join(f"fleetclock_{name} - min_over_time(fleetclock_{name}[{span}])" for name in _NEAR_MISS_COUNTERS)


def _early_warnings() -> list[Alert]:
    offset = WARNING_OFFSET_NS / 1e9
    return [
        Alert(
            "near-misses",
            "Host has near misses of the watchdog",
            f"The kernel's watchdog on {{host}} retried or skipped {WARNING_NEAR_MISSES} or more reads in an hour. "
            "Check for stalls, and for a busy hypervisor.",
            f"{near_misses_in('1h')} >= {WARNING_NEAR_MISSES}",
            rules.above(_select(NEAR_MISSES, seconds=_HOUR), WARNING_NEAR_MISSES - 1),
        ),
        Alert(
            "cpus-disagree",
            "Host has CPUs whose clocks disagree",
            "On {host}, time can go back for a thread that changes CPU. Run the benchmark playbook on it.",
            f"fleetclock_cpu_offset_seconds > {offset}",
            rules.above(_select('last("cpu_offset_seconds")'), offset),
            # A live migration in the middle of one comparison must not count.
            wait="3m",
        ),
        Alert(
            "rate-near-limit",
            "Host nears the limit of rate correction",
            f"The rate of the clock on {{host}} is corrected by over {WARNING_PPM} ppm, and most time daemons stop at "
            "500. Run the audit playbook on it.",
            f"abs(fleetclock_clock_correction_ppm) > {WARNING_PPM}",
            rules.above(_select('abs(last("clock_correction_ppm"))'), WARNING_PPM),
            # chrony works off an offset by the same means, for a while.
            wait="30m",
        ),
    ]


def alerts() -> list[Alert]:
    return [
        Alert(
            "fell-back",
            "Host fell back",
            "{host} runs on a slow clocksource, or its kernel has given up on the TSC. Run the audit playbook on it.",
            "fleetclock_clocksource_fell_back == 1",
            rules.above(_select('last("clocksource_fell_back")')),
            severity="critical",
        ),
        Alert(
            "enters-kernel",
            "Host enters the kernel for the time",
            "Every clock read on {host} is a system call. Run the audit playbook on it.",
            f"fleetclock_clock_read_enters_kernel == 1 {_UNLESS_FALLEN}",
            rules.above(_select('last("clock_read_enters_kernel") - last("clocksource_fell_back")')),
            wait="5m",
        ),
        _differs(),
        Alert(
            "stepped",
            "Host stepped its clock",
            "The wall clock of {host} has jumped. Check its time daemon.",
            "increase(fleetclock_clock_steps_total[15m]) > 0",
            rules.above(_select('last("clock_steps_total") - min("clock_steps_total")', seconds=15 * _MINUTE)),
        ),
        _silent(),
        *_early_warnings(),
    ]


def for_grafana() -> Json:
    found = [
        rules.rule(
            f"watch-{alert.name}",
            alert.title,
            alert.summary.format(host="{{ $labels.host }}"),
            alert.steps,
            page="live",
            wait=alert.wait,
            severity=alert.severity,
        )
        for alert in alerts()
    ]
    return rules.group("fleetclock-watch", "1m", found)


def for_prometheus() -> Json:
    found = [
        {
            "alert": f"Fleetclock{alert.name.title().replace('-', '')}",
            "expr": alert.promql,
            "for": alert.wait,
            "labels": {"service": "fleetclock", "severity": alert.severity},
            "annotations": rules.annotations_of(alert.title, alert.summary.format(host="{{ $labels.instance }}")),
        }
        for alert in alerts()
    ]
    return {"groups": [{"name": "fleetclock", "rules": found}]}
