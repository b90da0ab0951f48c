"""One sentence for many that differ only in their figures."""

from __future__ import annotations

import re
from typing import Iterable

# Only a number with a unit is a figure. One in a path, a version or an argument is part of a name.
_FIGURE = re.compile(
    r"(?<![^\s(])([+-]?\d+(?:,\d{3})*(?:\.\d+)?)(?=%| (?:ns|µs|ms|s|ppm|MHz|million|times|cores)(?![\w-]))"
)


def pattern_of(text: str) -> tuple[str, ...]:
    """The same for texts that merged() can join."""
    return tuple(_FIGURE.split(text)[::2])


def merged(texts: Iterable[str]) -> str:
    """Each figure that differs becomes its range."""
    columns = zip(*map(_FIGURE.split, set(texts)))
    return "".join(_range(parts) if place % 2 else parts[0] for place, parts in enumerate(columns))


def _range(figures: Iterable[str]) -> str:
    ordered = sorted(set(figures), key=lambda figure: (float(figure.replace(",", "")), figure))
    return ordered[0] if len(ordered) == 1 else f"{ordered[0]} to {ordered[-1]}"
