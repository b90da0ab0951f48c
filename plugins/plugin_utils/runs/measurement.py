"""What tells one measurement from another, and which figures it carries."""

from __future__ import annotations

import math
from typing import Mapping

from ...module_utils.records.measurement import Measurement

IDENTITY_FIELDS = ("clocksource", "language", "harness", "benchmark", "threads", "workers")


def identity(measurement: Measurement) -> dict[str, str]:
    """The names and values that identify a measurement within its host, variant included."""
    names = {name: measurement.get(name) for name in IDENTITY_FIELDS}
    names.update(sorted((measurement.get("variant") or {}).items()))
    return {name: str(value) for name, value in names.items() if value is not None}


def key(measurement: Measurement) -> tuple[tuple[str, str], ...]:
    return tuple(identity(measurement).items())


def figures(measurement: Measurement) -> dict[str, object]:
    """Everything but the identity, flat: `ns_per_call.median` becomes `median_ns`, any other `a.b` becomes `a_b`."""
    costs = {f"{name}_ns": value for name, value in (measurement.get("ns_per_call") or {}).items()}
    others = {
        name: value for name, value in measurement.items() if name not in (*IDENTITY_FIELDS, "variant", "ns_per_call")
    }
    return flatten({**costs, **others})


def flatten(nested: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """The scalars of nested maps under joined names. Lists of words become one text; other lists are left out."""
    flat: dict[str, object] = {}
    for name, value in nested.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{name}_"))
        elif isinstance(value, list):
            if value and all(isinstance(item, str) for item in value):
                flat[prefix + name] = " ".join(value)
        elif value is not None and not (isinstance(value, float) and not math.isfinite(value)):
            flat[prefix + name] = value
    return flat


def backward_steps(row: Measurement) -> int:
    cache = row.get("cache") or {}
    return int(max(cache.get("backwards_within", 0), cache.get("backwards_between", 0)))


def jvm_of(row: Measurement) -> str | None:
    """Names the row's JVM, or gives None for C and for the default JVM."""
    if jvm := row.get("variant", {}).get("jvm"):
        return str(jvm)
    return None
