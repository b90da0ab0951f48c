"""Figures as people read them. What was not measured is a dash, never a zero."""

from __future__ import annotations

from typing import Any

ABSENT = "–"
_PATHS = {"vdso": "vDSO", "syscall": "system call", "user": "user space"}


def number(value: Any) -> str:
    """Three significant figures or more."""
    if not isinstance(value, (int, float)):
        return ABSENT
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def nanoseconds(value: Any) -> str:
    return f"{number(value)} ns" if isinstance(value, (int, float)) else ABSENT


def duration(value: Any) -> str:
    """From nanoseconds, in the unit that fits."""
    if not isinstance(value, (int, float)):
        return ABSENT
    size, unit = next(
        ((size, unit) for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")) if abs(value) >= size * 0.9995),
        (1, "ns"),
    )
    return f"{value / size:.3g} {unit}" if abs(value / size) < 999.5 else f"{value / size:,.0f} {unit}"


def millions(value: Any) -> str:
    return number(value / 1e6) if isinstance(value, (int, float)) else ABSENT


def percent(value: Any) -> str:
    return f"{value:.0%}" if isinstance(value, (int, float)) else ABSENT


def fine_percent(value: Any) -> str:
    if not isinstance(value, (int, float)):
        return ABSENT
    return "under 0.01%" if 0 < value < 1e-4 else f"{number(value * 100)}%"


def whole(value: Any) -> str:
    return f"{value:,.0f}" if isinstance(value, (int, float)) else ABSENT


def path_name(path: Any) -> str:
    return _PATHS.get(path, str(path)) if path else ABSENT


def text(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name} {item}" for name, item in value.items() if item is not None]
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return str(value) if value or value == 0 else ABSENT


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


FILTERS = (number, nanoseconds, duration, millions, percent, fine_percent, whole, path_name, text, counted)
