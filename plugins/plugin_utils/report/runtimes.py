"""A host's measurements by what made the calls: C, the default JVM, or another JVM."""

from __future__ import annotations

from statistics import median
from typing import Iterable

from ...module_utils.records.measurement import Measurement
from ..runs.measurement import jvm_of
from .fleet import Host


def runtime_of(row: Measurement) -> str:
    jvm = jvm_of(row)
    language = {"c": "C", "java": "Java"}.get(row["language"], str(row["language"]))
    return f"{language} on {jvm}" if jvm else language


def thread_rows(host: Host) -> list[Measurement]:
    """Every harness's rows of threads, on the clocksource that the host runs on."""
    return [
        row
        for row in host.record["measurements"]
        if host.clocksource in (None, row.get("clocksource")) and row.get("workers", "threads") == "threads"
    ]


def typical(rows: Iterable[Measurement], group: str, name: str) -> float | None:
    """The median of a figure, over the rows that have it."""
    values = figures_of(rows, group, name)
    return median(values) if values else None


def figures_of(rows: Iterable[Measurement], group: str, name: str) -> list[float]:
    values = (figures.get(name) for row in rows if isinstance(figures := row.get(group), dict))
    return [value for value in values if isinstance(value, (int, float))]


def rows_having(hosts: Iterable[Host], figures: str) -> dict[str, list[Measurement]]:
    """By benchmark, the rows that carry that map of figures."""
    found: dict[str, list[Measurement]] = {}
    for row in (row for host in hosts for row in thread_rows(host) if isinstance(row.get(figures), dict)):
        found.setdefault(row["benchmark"], []).append(row)
    return found
