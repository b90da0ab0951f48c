"""Figures as people read them. What was not measured is a dash, never a zero."""

from __future__ import annotations

ABSENT = "–"
_UNITS = ((1e9, "s"), (1e6, "ms"), (1e3, "µs"))
_PATHS = {"vdso": "vDSO", "syscall": "system call", "user": "user space"}


def number(value: object) -> str:
    """Writes a number to three significant figures or more."""
    if not isinstance(value, (int, float)):
        return ABSENT
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def nanoseconds(value: object) -> str:
    return f"{number(value)} ns" if isinstance(value, (int, float)) else ABSENT


def duration(value: object) -> str:
    """Writes nanoseconds in the unit that fits."""
    if not isinstance(value, (int, float)):
        return ABSENT
    fitting = (entry for entry in _UNITS if abs(value) >= entry[0] * 0.9995)
    size, unit = next(fitting, (1, "ns"))
    return f"{value / size:.3g} {unit}" if abs(value / size) < 999.5 else f"{value / size:,.0f} {unit}"


def cores(value: object) -> str:
    """Writes an estimate of cores to two significant figures, which is all that it has."""
    if not isinstance(value, (int, float)):
        return ABSENT
    rounded = float(f"{value:.2g}")
    if abs(rounded) >= 10:
        return f"{rounded:,.0f}"
    return f"{rounded:.1f}" if abs(rounded) >= 1 else f"{rounded:.2f}"


def millions(value: object) -> str:
    return number(value / 1e6) if isinstance(value, (int, float)) else ABSENT


def percent(value: object) -> str:
    return f"{value:.0%}" if isinstance(value, (int, float)) else ABSENT


def fine_percent(value: object) -> str:
    if not isinstance(value, (int, float)):
        return ABSENT
    return "under 0.01%" if 0 < value < 1e-4 else f"{number(value * 100)}%"


def whole(value: object) -> str:
    return f"{value:,.0f}" if isinstance(value, (int, float)) else ABSENT


def slowdown(ratio: float) -> str:
    return f"{ratio:.1f} times as slow" if ratio >= 2 else f"{ratio - 1:.0%} slower"


def path_name(path: str | None) -> str:
    return _PATHS.get(path, path) if path else ABSENT


def text(value: object) -> str:
    if isinstance(value, str):
        return value or ABSENT
    if isinstance(value, dict):
        value = [f"{name} {item}" for name, item in value.items() if item is not None]
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return str(value) if value or value == 0 else ABSENT


def counted(count: int, noun: str) -> str:
    return f"{count:,} {agreeing(count, noun, noun + 's')}"


def agreeing(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def on_median_host(hosts: int) -> str:
    return " on the median host" if hosts > 1 else ""


FILTERS = (number, nanoseconds, duration, cores, millions, percent, fine_percent, whole, path_name, text, counted)
