"""Timing spans: what each timer costs and how wrong it gets, and the slowest calls and when they came."""

from __future__ import annotations

import math
from typing import Any, Mapping, Sequence

from ....module_utils.records.measurement import Measurement, Tail
from ...text.formats import duration
from ..charts import as_svg, line_chart, new_chart
from ..fleet import Context, FleetView, GroupView, figures_of, first_of, rows_having, typical

MAX_GROUPS = 8
AGES = {"error_fresh_ns": 0, "error_10ms_ns": 0.01, "error_100ms_ns": 0.1, "error_1s_ns": 1, "error_10s_ns": 10}
MAX_TAIL_GROUPS = 6
MAX_SLOTS = 200
RANKS = {"p50_ns": "p50", "p90_ns": "p90", "p99_ns": "p99", "p99_9_ns": "p99.9", "p99_99_ns": "p99.99", "max_ns": "max"}
_OTHERS = ("page_update_ns", "tick_interrupt_ns", "other_interrupts", "instructions", "cache_misses")
# Three that read the data page and one that does not. More lines would hide each other.
_PLOTTED = ("gettimeofday", "span_naive", "span_vvar", "span_tsc_cached")

Rows = Sequence[Measurement]


def section(fleet: FleetView) -> Context | None:
    return first_of([group for group in fleet.groups if rows_having(group.studied, "span")], MAX_GROUPS, _spans_of)


def _spans_of(group: GroupView) -> tuple[GroupView, list[Context], str | None]:
    timers = rows_having(group.studied, "span")
    return group, [_line(name, rows) for name, rows in timers.items()], _error_chart(timers)


def _line(benchmark: str, rows: Rows) -> Context:
    line: Context = {"benchmark": benchmark, "cost": typical(rows, "ns_per_call", "median")}
    load, overhead = typical(rows, "span", "load_ns"), typical(rows, "span", "overhead_ns")
    if load and overhead is not None:
        line["overhead"] = max(overhead, 0) / load
    short, read = typical(rows, "span", "short_load_ns"), typical(rows, "span", "short_read_ns")
    if short and read is not None:
        line["short_error"] = read / short - 1
    if errors := _worst_errors(rows):
        oldest = max(errors)
        line.update(age_ns=oldest * 1e9, error=errors[oldest])
    return line


def _worst_errors(rows: Rows) -> dict[float, float]:
    """The worst error of a span's start, by seconds since the refresh."""
    found = {age: figures_of(rows, "span", name) for name, age in AGES.items()}
    return {age: max(map(abs, errors)) for age, errors in found.items() if errors}


def _error_chart(timers: Mapping[str, Rows]) -> str | None:
    errors = {name: _worst_errors(rows) for name, rows in timers.items() if "vvar" in name or "cached" in name}
    if not any(errors.values()):
        return None
    series = {name: sorted(by_age.items()) for name, by_age in errors.items()}
    return line_chart(series, x_title="Seconds since the refresh", y_title="Error of the start, ns")


def tails_section(fleet: FleetView) -> Context | None:
    return first_of([group for group in fleet.groups if rows_having(group.studied, "tail")], MAX_TAIL_GROUPS, _tails_of)


def _tails_of(group: GroupView) -> Context:
    lines = {name: _tail_figures(rows) for name, rows in rows_having(group.studied, "tail").items()}
    measured = [host for host in group.studied if rows_having([host], "tail")]
    example = measured[len(measured) // 2]
    own = rows_having([example], "tail")
    charts = (
        _distribution({name: lines[name] for name in _PLOTTED if name in lines}),
        _timeline({name: own[name][0]["tail"] for name in _PLOTTED if name in own}),
    )
    return {
        "label": group.label,
        "ranks": RANKS,
        "lines": lines,
        "has_events": any(line["instructions"] for line in lines.values()),
        "example": example,
        "conditions": example.record.get("tails", {}),
        "charts": list(filter(None, charts)),
    }


def _tail_figures(rows: Rows) -> dict[str, float | None]:
    medians = {name: typical(rows, "tail", name) for name in (*RANKS, *_OTHERS)}
    return {**medians, "max_ns": max(figures_of(rows, "tail", "max_ns"), default=None)}


def _distribution(lines: Mapping[str, Mapping[str, float | None]]) -> str | None:
    series = {name: list(enumerate(line[rank] for rank in RANKS)) for name, line in lines.items()}
    labels = [{"value": place, "label": label.removeprefix("p")} for place, label in enumerate(RANKS.values())]
    return _log_chart(series, x_title="Percentile of batches", x_labels=labels)


def _timeline(tails: Mapping[str, Tail]) -> str | None:
    series = {}
    ticks: list[float] = []
    for name, tail in tails.items():
        slot_ns, slots, ticked = tail.get("slot_ns"), tail.get("timeline_ns"), tail.get("tick_slots")
        if slot_ns is not None and slots is not None and ticked is not None:
            series[name] = [(slot * slot_ns / 1e6, ns) for slot, ns in enumerate(slots[:MAX_SLOTS])]
            # Every timeline is aligned to a tick, so one call's ticks stand for all.
            ticks = ticks or [round(slot * slot_ns / 1e6, 2) for slot in range(MAX_SLOTS) if slot in ticked]
    labels = [{"value": at, "label": f"{at:g}"} for at in ticks]
    return _log_chart(
        series, x_title="Milliseconds; the grid marks kernel ticks", x_labels=labels, show_x_guides=True, dots_size=1.5
    )


def _log_chart(series: Mapping[str, Sequence[tuple[float, Any]]], **options: Any) -> str | None:
    """Draws on a logarithmic y axis. The logarithms are taken here, since pygal would bend both axes."""
    heights = {
        name: [(x, math.log10(y)) for x, y in points if isinstance(y, (int, float)) and 1 <= y < 1e12]
        for name, points in series.items()
    }
    every = [y for points in heights.values() for _x, y in points]
    if not every:
        return None
    powers = range(math.floor(min(every)), math.floor(max(every)) + 2)
    chart = new_chart(
        y_title="Slowest call",
        y_labels=[{"value": power, "label": duration(10**power)} for power in powers],
        range=(powers[0], powers[-1]),
        value_formatter=lambda height: duration(10**height),
        **options,
    )
    for name, points in heights.items():
        chart.add(name, points)
    return as_svg(chart)
