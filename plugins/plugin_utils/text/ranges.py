"""One sentence for many that differ only in their figures."""

from __future__ import annotations

import re
from typing import Iterable

# Only a number with a unit is a figure. One in a path, a version or an argument is part of a name.
_FIGURE = re.compile(
    r"(?<![^\s(])([+-]?\d+(?:,\d{3})*(?:\.\d+)?)(?=%| (?:ns|µs|ms|s|ppm|MHz|million|times|cores)(?![\w-]))"
)


def pattern_of(text: str) -> tuple[str, ...]:
    """A text without its figures. merged() can join texts that have the same pattern."""
    return tuple(_FIGURE.split(text)[::2])


def merged(texts: Iterable[str]) -> str:
    """Joins texts of one pattern. Each figure that differs becomes its range."""
    columns = list(zip(*map(_FIGURE.split, set(texts))))
    pieces = [column[0] for column in columns]
    pieces[1::2] = [_range(figures) for figures in columns[1::2]]
    return "".join(pieces)


def _range(figures: Iterable[str]) -> str:
    ordered = sorted(set(figures), key=lambda figure: (float(figure.replace(",", "")), figure))
    return ordered[0] if len(ordered) == 1 else f"{ordered[0]} to {ordered[-1]}"
