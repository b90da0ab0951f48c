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
    """Finds the measurement of one call by a single thread."""
    for row in own_rows(record, clocksource):
        if is_single(row) and (row["language"], row["benchmark"]) == (language, benchmark):
            return row
    return None


def headline(record: HostFile, clocksource: str | None = None) -> Measurement | None:
    """Finds the measurement of gettimeofday, or of the nearest call to it."""
    for language, benchmark in HEADLINE_CALLS:
        if row := single(record, language, benchmark, clocksource):
            return row
    return None
