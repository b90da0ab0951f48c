"""The kernel command line, read as the kernel reads it."""

from __future__ import annotations

import re
from functools import lru_cache

from ..errors import FleetclockError

END_OF_KERNEL_ARGUMENTS = "--"
# COMMAND_LINE_SIZE on x86 and arm64, less the terminator. The kernel drops what lies beyond.
MAX_LENGTH = 2047

# Double quotes protect spaces and cannot be escaped; an unclosed one runs to the end.
_WORD = re.compile(r'(?:[^\s"]|"[^"]*(?:"|\Z))+', re.ASCII)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,30}")


def validate_name(name: str) -> None:
    """Lets through only names that are one plain word to the kernel, sh, GRUB and systemd alike."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise FleetclockError(
            f"{name!r} is not a clocksource name. Give one name as the kernel spells it, such as tsc: "
            "up to 31 letters, digits, '_', '.' or '-'."
        )


def spans(text: str) -> list[tuple[int, int]]:
    """Where each word starts and ends, init's words included."""
    return [match.span() for match in _WORD.finditer(text)]


def written_words(text: str) -> list[str]:
    """Every word, with its quotes."""
    return _WORD.findall(text)


def words(text: str) -> list[str]:
    """Every word, without the quotes that the kernel takes off."""
    return list(_words(text))


def arguments(text: str) -> list[str]:
    """The kernel's own words: all after `--` belongs to init."""
    found = words(text)
    if END_OF_KERNEL_ARGUMENTS in found:
        return found[: found.index(END_OF_KERNEL_ARGUMENTS)]
    return found


def value(text: str, key: str) -> str | None:
    """The last value given for a key, in which '-' and '_' are alike; empty for a bare flag."""
    pairs = [argument.partition("=") for argument in arguments(text)]
    values = [given for name, _equals, given in pairs if name.replace("-", "_") == key.replace("-", "_")]
    return values[-1] if values else None


def selectors(text: str) -> list[str]:
    """The arguments that choose a clocksource, in order. The last one wins."""
    return [argument for argument in arguments(text) if argument.startswith(("clocksource=", "clock="))]


def clocksource(text: str) -> str | None:
    """The source that this command line asks for."""
    found = selectors(text)
    if not found:
        return None
    if found[-1] == "clock=pmtmr":
        return "acpi_pm"
    return found[-1].partition("=")[2] or None


def argument_for(name: str) -> str:
    return f"clocksource={name}"


def selects(text: str, name: str) -> bool:
    return selectors(text)[-1:] == [argument_for(name)]


@lru_cache(maxsize=16)
def _words(text: str) -> tuple[str, ...]:
    """Splits the line, and keeps the result, since each rule asks about the same line."""
    return tuple(map(unquoted, _WORD.findall(text)))


def unquoted(word: str) -> str:
    """One word, without the quotes that the kernel takes off."""
    quoted = word.startswith('"')
    if quoted:
        word = word[1:]
    key, equals, given = word.partition("=")
    if given.startswith('"'):
        quoted, given = True, given[1:]
    word = key + equals + given
    return word[:-1] if quoted and word.endswith('"') else word
