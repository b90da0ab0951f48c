"""Text for the terminal."""

from __future__ import annotations

import textwrap
from typing import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in cells]


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.TextWrapper(110, indent, f"{indent}  ", break_on_hyphens=False).wrap(printable(text))


def printable(text: str) -> str:
    """Text from a host must not be able to steer the operator's terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def some(names: Sequence[str], most: int = 5) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
