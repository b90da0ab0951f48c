"""Span timers, the slowest calls, noisy neighbours and the health of each host's counter."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import variables
from ..kit.influxql import BASIC, CALL, HOSTS, IN_USE, where
from ..kit.page import page
from ..kit.panels import ANY, CLOCKSOURCE, HOST, INSTANCE_TYPE, Column, Panel, cost, history, listing

_CALL = Column("benchmark", "Call")
_EACH_CALL = '"instance_type", "benchmark"'


def dashboard() -> Dashboard:
    return page(
        "Spans and counters",
        "What span timers cost and how wrong they get, the slowest calls, and whether each counter is sound.",
        [[_counters()], [_spans()], [_tails()], [_tail_history(), _neighbours()]],
        variables=[variables.benchmark()],
    )


def _counters() -> Panel:
    columns = [
        Column("counter_verdict", "Verdict"),
        Column("counter_drift_ppm", "Drift", "ppm"),
        Column("counter_ntp_drift_ppm", "Against NTP", "ppm"),
        Column("counter_offset_ns", "Proved offset", "ns"),
        Column("counter_backward_steps", "Steps back", "none", ANY),
        Column("counter_summary", "Summary"),
    ]
    fields = ", ".join(f'"{column.name}"' for column in columns[1:])
    return listing(
        "Counter health",
        "Each host's latest check of its CPU's counter. Do not move a host with a faulty one to tsc.",
        f"""SELECT last("counter_verdict") AS "counter_verdict", {fields}
            FROM "timer_host" {where(HOSTS)} GROUP BY "host" """,
        [HOST, *columns],
        largest_first=columns[4],
    )


def _spans() -> Panel:
    columns = [
        cost("median_ns", "Back to back"),
        Column("span_overhead_ns", "Added to 1 µs of work", "ns"),
        Column("span_short_load_ns", "A short load", "ns"),
        Column("span_short_read_ns", "Is read as", "ns"),
        Column("span_error_1s_ns", "Error 1 s after a refresh", "ns"),
    ]
    description = "The median host's latest figures. A timer that would fall back to clock_gettime has no row."
    query = _median_host(columns, '"benchmark" =~ /^span_/')
    return listing("Span timers", description, query, [INSTANCE_TYPE, _CALL, *columns])


def _tails() -> Panel:
    ranks = {"p50": "p50", "p99": "p99", "p99_9": "p99.9", "p99_99": "p99.99", "max": "Max"}
    columns = [Column(f"tail_{name}_ns", title, "ns") for name, title in ranks.items()]
    description = "The slowest call of short batches, on the median host. Most of the far tail is interrupts."
    return listing("Tails", description, _median_host(columns, '"tail_batches" > 0'), [INSTANCE_TYPE, _CALL, *columns])


def _tail_history() -> Panel:
    return history(
        "p99 over time",
        "The chosen call's p99 on the median host of each instance type. The smoke profile measures no tails.",
        f"""SELECT median("tail_p99_ns") FROM "timer_call" {where(HOSTS, CALL, IN_USE)}
            GROUP BY time(1d), "instance_type" fill(none)""",
        "$tag_instance_type",
    )


def _neighbours() -> Panel:
    columns = [cost("neighbours_quiet_ns", "While they spin"), cost("neighbours_noisy_ns", "While they read")]
    description = "One reader's cost beside processes that read the clock flat out. On a healthy clock both are equal."
    query = _median_host(columns, '"neighbours_count" > 0', tags='"instance_type", "clocksource"')
    return listing("Noisy neighbours", description, query, [INSTANCE_TYPE, CLOCKSOURCE, *columns])


def _median_host(columns: list[Column], condition: str, tags: str = _EACH_CALL) -> str:
    def each(function: str) -> str:
        return ", ".join(f'{function}("{column.name}") AS "{column.name}"' for column in columns)

    return f"""SELECT {each("median")} FROM (
            SELECT {each("last")} FROM "timer_call" {where(HOSTS, BASIC, IN_USE, condition)} GROUP BY "host", {tags}
        ) GROUP BY {tags}"""
