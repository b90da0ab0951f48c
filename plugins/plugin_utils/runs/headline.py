"""The few figures that stand for a host."""

from __future__ import annotations

from typing import Any

from .host_file import HostFile, current_clocksource

_CALLS = (("c", "gettimeofday"), ("c", "clock_gettime_monotonic"), ("java", "current_time_millis"))


def own_rows(record: HostFile, clocksource: str | None = None) -> list[dict[str, Any]]:
    """Our own harness's measurements on one clocksource; by default the one that the host runs on."""
    source = clocksource or current_clocksource(record)
    return [
        row
        for row in record["measurements"]
        if row.get("harness", "native") == "native" and source in (None, row.get("clocksource"))
    ]


def is_single(row: dict[str, Any]) -> bool:
    """One thread on the default JVM: a call's plain cost."""
    return bool(row["threads"] == 1 and row.get("workers", "threads") == "threads" and not row.get("variant"))


def single(record: HostFile, language: str, benchmark: str, clocksource: str | None = None) -> dict[str, Any] | None:
    rows = (row for row in own_rows(record, clocksource) if is_single(row))
    return next((row for row in rows if (row["language"], row["benchmark"]) == (language, benchmark)), None)


def headline(record: HostFile, clocksource: str | None = None) -> dict[str, Any] | None:
    """gettimeofday, or the nearest call to it that was measured."""
    return next(filter(None, (single(record, *call, clocksource) for call in _CALLS)), None)
