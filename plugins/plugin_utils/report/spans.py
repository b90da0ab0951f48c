"""What each span timer costs, and how wrong it gets."""

from __future__ import annotations

from typing import Mapping, Sequence

from ...module_utils.records.measurement import Measurement
from .charts import line_chart
from .fleet import Context, Fleet
from .runtimes import figures_of, rows_having, typical

MAX_GROUPS = 8
AGES = {"error_fresh_ns": 0, "error_10ms_ns": 0.01, "error_100ms_ns": 0.1, "error_1s_ns": 1, "error_10s_ns": 10}

Rows = Sequence[Measurement]


def section(fleet: Fleet) -> Context | None:
    groups = [(group, timers) for group in fleet.groups for timers in [rows_having(group.studied, "span")] if timers]
    if not groups:
        return None
    return {
        "groups": [
            (group, [_line(name, rows) for name, rows in timers.items()], _error_chart(timers))
            for group, timers in groups[:MAX_GROUPS]
        ],
        "left_out": max(len(groups) - MAX_GROUPS, 0),
    }


def _line(benchmark: str, rows: Rows) -> Context:
    load, overhead, short, read = (
        typical(rows, "span", name) for name in ("load_ns", "overhead_ns", "short_load_ns", "short_read_ns")
    )
    errors = _worst_errors(rows)
    oldest = max(errors, default=None)
    return {
        "benchmark": benchmark,
        "cost": typical(rows, "ns_per_call", "median"),
        "overhead": max(overhead, 0) / load if load and overhead is not None else None,
        "short_error": read / short - 1 if short and read is not None else None,
        "age_ns": None if oldest is None else oldest * 1e9,
        "error": None if oldest is None else errors[oldest],
    }


def _worst_errors(rows: Rows) -> dict[float, float]:
    """By seconds since the refresh."""
    found = {age: figures_of(rows, "span", name) for name, age in AGES.items()}
    return {age: max(map(abs, errors)) for age, errors in found.items() if errors}


def _error_chart(timers: Mapping[str, Rows]) -> str | None:
    errors = {name: _worst_errors(rows) for name, rows in timers.items() if "vvar" in name or "cached" in name}
    ages = sorted({age for by_age in errors.values() for age in by_age})
    if not ages:
        return None
    series = {name: sorted(by_age.items()) for name, by_age in errors.items()}
    return line_chart(series, x_title="Seconds since the refresh", y_title="Error of the start, ns", x_steps=ages)
