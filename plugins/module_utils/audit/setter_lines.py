"""Which lines of a file write the clocksource, what they write, and whether they are sure to run."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Tuple

from ..kernel.sources import KNOWN_SOURCES

Line = Tuple[int, str]

_FILE_NAME = r"""[^\s|;&<>]{0,200}current_clocksource"""
_INTO = r"""(?:>\|?|\b(?:tee|sponge)\s+(?:-\S+\s+)*|\bof=|\bcp\s+(?:\S+\s+)+?)\s*"""
_WRITES = re.compile(
    rf"""(?:{_INTO}|^w\+?!?\s+){_FILE_NAME}|current_clocksource["'}}]?\s*=(?!=)(?!["']?(?:\$\(|`))"""
    r"""|current_clocksource["'](?:\s*,\s*["'][wa]|\)\.write)"""
)
# What a unit's program prints goes to the file, so its name is on another line.
_UNIT_OUTPUT = re.compile(rf"StandardOutput\s*=\s*(?:file|append|truncate):{_FILE_NAME}")
_UNIT_INPUT = ("ExecStart", "StandardInputText")
_KEEPS_PATH = re.compile(rf"(\w+)={_FILE_NAME}")
_TUNED_ARGUMENT = re.compile(r"^cmdline\w*\s*=.*\bclocksource=")

_UNIT_CONDITION = re.compile(r"(?:Condition|Assert)(?!Path\w+=!?/sys/devices/system/clocksource)\w+\s*=.|ExecCondition")
_OPENS = re.compile(r"(?:^|[;&|('\"]\s*|\b(?:then|else|do)\s+)(?:if|case)\s")
_CLOSES = re.compile(r"(?:^|;\s*)(?:fi|esac)\b")
_TEST = r"(?:\[\[?|\btest|\bgrep|systemd-detect-virt)\s?[^;]*(?:&&|\|\|)"
_GUARD, _LEAVES = re.compile(_TEST), re.compile(r"\b(?:exit|return)\b")
_MAX_LINE = 2000


class Write(NamedTuple):
    line: int
    clocksource: str | None
    conditional: bool


def lines_of(text: str) -> list[Line]:
    """Numbered, without comments, and with continued lines joined."""
    lines: list[Line] = []
    for number, line in enumerate(text.lstrip("\ufeff").split("\n"), 1):
        line = line.strip()[:_MAX_LINE]
        if "#" in line or line.startswith(";"):
            line = re.split(r"(?:^|\s)#|^;", line, maxsplit=1)[0]
        if lines and lines[-1][1].endswith("\\") and len(lines[-1][1]) < _MAX_LINE:
            lines[-1] = (lines[-1][0], f"{lines[-1][1][:-1]} {line}")
        elif line:
            lines.append((number, line))
    return lines


def has_conditions(unit: list[Line]) -> bool:
    return any(_UNIT_CONDITION.match(line) for _number, line in unit)


def writes_in(lines: list[Line]) -> Iterator[Write]:
    variables = [name for _number, line in lines for name in _KEEPS_PATH.findall(line)]
    by_variable = [re.compile(rf"""{_INTO}"?\$\{{?{name}\b""") for name in set(variables)]
    depth, may_have_left = 0, has_conditions(lines)
    for number, line in lines:
        found = next(filter(None, (each.search(line) for each in (_UNIT_OUTPUT, _WRITES, *by_variable))), None)
        before = line[: found.start()] if found else line
        guarded = bool(depth or _OPENS.search(before) or _GUARD.search(before))
        if found or _TUNED_ARGUMENT.search(line):
            by_output = found and found.re is _UNIT_OUTPUT
            said = " ".join(text for _number, text in lines if text.startswith(_UNIT_INPUT)) if by_output else line
            yield Write(number, _source_in(said), guarded or may_have_left)
        may_have_left |= guarded and bool(_LEAVES.search(line))
        depth = max(0, depth + len(_OPENS.findall(line)) - len(_CLOSES.findall(line)))


def _source_in(text: str) -> str | None:
    """The one that is printed counts before one that is only tested for."""
    for part in (" ".join(re.findall(r"\b(?:echo|printf)\s[^;|&>]*", text)), text):
        named = set(re.findall(r"[\w-]+", part)).intersection(KNOWN_SOURCES)
        if named:
            return named.pop() if len(named) == 1 else None
    return None
