"""The few figures that stand for a host."""

from __future__ import annotations

from ...module_utils.records.host_file import HostFile
from ...module_utils.records.measurement import HEADLINE_CALLS, Measurement, is_ours, is_single
from .host_file import current_clocksource


def own_rows(record: HostFile, clocksource: str | None = None) -> list[Measurement]:
    """Our own harness's measurements on one clocksource; by default the one that the host runs on."""
    source = clocksource or current_clocksource(record)
    return [row for row in record["measurements"] if is_ours(row) and source in (None, row.get("clocksource"))]


def single(record: HostFile, language: str, benchmark: str, clocksource: str | None = None) -> Measurement | None:
    rows = (row for row in own_rows(record, clocksource) if is_single(row))
    return next((row for row in rows if (row["language"], row["benchmark"]) == (language, benchmark)), None)


def headline(record: HostFile, clocksource: str | None = None) -> Measurement | None:
    """gettimeofday, or the nearest call to it that was measured."""
    return next(filter(None, (single(record, *call, clocksource) for call in HEADLINE_CALLS)), None)
