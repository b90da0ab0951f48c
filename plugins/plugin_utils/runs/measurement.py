"""What tells one measurement from another, which figures it carries, and which few stand for a host."""

from __future__ import annotations

from math import isfinite
from typing import Any, Callable, Mapping

from ...module_utils.records.host_file import HostFile
from ...module_utils.records.measurement import HEADLINE_CALLS, Measurement, is_ours, is_single
from .host_file import current_clocksource

IDENTITY_FIELDS = ("clocksource", "language", "harness", "benchmark", "threads", "workers")
_NOT_FIGURES = frozenset((*IDENTITY_FIELDS, "variant", "ns_per_call"))
_Cell = Callable[[object], object]


def _as_it_is(value: object) -> object:
    return value


def identity(measurement: Measurement) -> dict[str, str]:
    """The names and values that identify a measurement within its host, variant included."""
    names = {name: str(value) for name in IDENTITY_FIELDS if (value := measurement.get(name)) is not None}
    if variant := measurement.get("variant"):
        names.update((name, str(value)) for name, value in sorted(variant.items()) if value is not None)
    return names


def key(measurement: Measurement) -> tuple[tuple[str, str], ...]:
    return tuple(identity(measurement).items())


def figures(measurement: Measurement) -> dict[str, object]:
    """Everything but the identity, flat: `ns_per_call.median` becomes `median_ns`, any other `a.b` becomes `a_b`."""
    flat: dict[str, object] = {}
    _add_flat(flat, measurement.get("ns_per_call") or {}, _as_it_is, "", "_ns")
    return flat | flatten({name: value for name, value in measurement.items() if name not in _NOT_FIGURES})


def fill_row(row: dict[str, object], measurement: Measurement, cell: _Cell) -> None:
    """Puts a measurement's identity and figures into a table's row, in one pass. `cell` gets all but the numbers."""
    others: dict[str, Any] = {**measurement}
    _add_flat(row, others.pop("ns_per_call"), cell, "", "_ns")
    variant = others.pop("variant", None)
    _add_flat(row, others, cell)
    if variant:
        _add_flat(row, {name: str(value) for name, value in variant.items() if value is not None}, cell)


def flatten(nested: Mapping[str, object], cell: _Cell = _as_it_is) -> dict[str, object]:
    """The scalars of nested maps under joined names. Lists of words become one text; other lists are left out."""
    flat: dict[str, object] = {}
    _add_flat(flat, nested, cell)
    return flat


def _add_flat(
    flat: dict[str, object], nested: Mapping[str, Any], cell: _Cell, prefix: str = "", suffix: str = ""
) -> None:
    # A large run's report brings ten million values here, so the commonest types come first.
    for name, value in nested.items():
        kind = type(value)
        if kind is float:
            if isfinite(value):
                flat[prefix + name + suffix] = value
        elif kind is int:
            flat[prefix + name + suffix] = value
        elif kind is dict:
            _add_flat(flat, value, cell, f"{prefix}{name}_")
        elif kind is list:
            if value and type(value[0]) is str and all(isinstance(item, str) for item in value):
                flat[prefix + name + suffix] = cell(" ".join(value))
        elif value is not None:
            flat[prefix + name + suffix] = cell(value)


def backward_steps(row: Measurement) -> int:
    cache = row.get("cache") or {}
    return int(max(cache.get("backwards_within", 0), cache.get("backwards_between", 0)))


def jvm_of(row: Measurement) -> str | None:
    """Names the row's JVM, or gives None for C and for the default JVM."""
    if jvm := row.get("variant", {}).get("jvm"):
        return str(jvm)
    return None


def own_rows(record: HostFile, clocksource: str | None = None) -> list[Measurement]:
    """Our own harness's measurements on one clocksource; by default the one that the host runs on."""
    source = clocksource or current_clocksource(record)
    return [row for row in record["measurements"] if is_ours(row) and source in (None, row.get("clocksource"))]


def single(record: HostFile, language: str, benchmark: str, clocksource: str | None = None) -> Measurement | None:
    """Finds the measurement of one call by a single thread."""
    source = clocksource or current_clocksource(record)
    for row in record["measurements"]:
        is_the_call = row["benchmark"] == benchmark and row["language"] == language
        if is_the_call and is_single(row) and is_ours(row) and source in (None, row.get("clocksource")):
            return row
    return None


def headline(record: HostFile, clocksource: str | None = None) -> Measurement | None:
    """Finds the measurement of gettimeofday, or of the nearest call to it."""
    for language, benchmark in HEADLINE_CALLS:
        if row := single(record, language, benchmark, clocksource):
            return row
    return None
