"""What tells one measurement from another, which figures it carries, and which few stand for a host."""

from __future__ import annotations

from math import isfinite
from typing import Mapping

from ...module_utils.records.host_file import HostFile
from ...module_utils.records.measurement import HEADLINE_CALLS, Measurement, is_ours, is_single
from .host_file import current_clocksource

IDENTITY_FIELDS = ("clocksource", "language", "harness", "benchmark", "threads", "workers")
_NOT_FIGURES = frozenset((*IDENTITY_FIELDS, "variant"))


def identity(measurement: Measurement) -> dict[str, str]:
    """The names and values that identify a measurement within its host, variant included."""
    names = {name: str(value) for name in IDENTITY_FIELDS if (value := measurement.get(name)) is not None}
    if variant := measurement.get("variant"):
        names.update((name, str(value)) for name, value in sorted(variant.items()) if value is not None)
    return names


def key(measurement: Measurement) -> tuple[tuple[str, str], ...]:
    return tuple(identity(measurement).items())


def figures(measurement: Measurement) -> dict[str, object]:
    """Everything but the identity, flat."""
    return flatten({name: value for name, value in measurement.items() if name not in _NOT_FIGURES})


def flat_name(*path: str) -> str:
    """`ns_per_call.median` is `median_ns`, a variant's setting keeps its name, and any other `a.b` is `a_b`."""
    if len(path) == 2 and path[0] == "ns_per_call":
        return f"{path[1]}_ns"
    if len(path) == 2 and path[0] == "variant":
        return path[1]
    return "_".join(path)


def flatten(nested: Mapping[str, object], *above: str) -> dict[str, object]:
    """The scalars of nested maps, each under its flat name."""
    flat: dict[str, object] = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat.update(flatten(value, *above, name))
        elif (found := scalar(value)) is not None:
            flat[flat_name(*above, name)] = found
    return flat


def scalar(value: object) -> object:
    """A value as it is stored flat, or None if it is left out. Of lists, only those of words stay, as one text."""
    if isinstance(value, list):
        is_words = value and isinstance(value[0], str) and all(isinstance(item, str) for item in value)
        return " ".join(value) if is_words else None
    if isinstance(value, float) and not isfinite(value):
        return None
    return value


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
