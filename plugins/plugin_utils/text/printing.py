"""Text for the terminal."""

from __future__ import annotations

import textwrap
from typing import Sequence

from .formats import counted


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in cells]


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.TextWrapper(110, indent, f"{indent}  ", break_on_hyphens=False).wrap(printable(text))


def printable(text: str) -> str:
    """Escapes control characters, so that text from a host cannot steer the operator's terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def some(names: Sequence[str], most: int = 5) -> str:
    """Lists the first names, and counts the rest."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most:,} more"
    return listed


def and_more(count: int, noun: str, where: str = "") -> list[str]:
    """The line that ends a list which was cut short. No line if nothing was cut."""
    return [f"... and {counted(count, f'more {noun}')}{where}"] if count > 0 else []
