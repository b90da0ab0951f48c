"""Finds out whether the kernel gave up on a clocksource, and the line in which it did."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Iterator

from ..system.tree import Tree
from .sysfs import Sysfs, is_demoted

# The watchdog's wording has changed over the years. Its retries and read time-outs are not demotions.
_DEMOTIONS = (
    re.compile(r"Marking (?P<name>TSC) unstable"),
    re.compile(r"Marking clocksource '?(?P<name>[\w.-]+)'? (?:as )?unstable"),
    re.compile(r"Clocksource (?P<name>[\w.-]+) unstable"),
)
# The lines after the watchdog's verdict, which say how far off the source was.
_FIGURES = re.compile(
    r"(?:clocksource: )?\s*('[\w.-]+' (?:wd|cs)_nsec: -?\d+|'[\w.-]+' (?:wd|cs)_now: .*|Clocksource '[\w.-]+' skewed .*"
    r"|(?:Watchdog|Clocksource) +[\w.-]+ interval: .*|CPU\d+ \d+ < CPU\d+ .*)"
)
_MAX_FIGURES = 3
_RECORD = re.compile(r"\d+,\d+,(\d{1,16})\b[^;]*;(.*)")
_REST_SECONDS = 300
# Every line that an audit looks for matches this, whatever its case. Other lines need not leave the host.
OF_INTEREST = "unstable|warp|(wd|cs)_n|skewed|interval:|< cpu|hpet0:"


def given_up(root: Path, name: str) -> str | None:
    """A sentence that says so, or None. A source can be given up and still be listed, or even be in use."""
    line, sysfs = demotion(root, name), Sysfs(root)
    if line:
        return f'The kernel has marked {name} unstable: "{line}".'
    if is_demoted(name, sysfs.current(), sysfs.offered()):
        return f"The kernel has marked {name} unstable, as its list of sources shows. Its log no longer says why."
    return None


def demotion(root: Path, name: str) -> str | None:
    for line in with_figures(messages(Tree(root)) or []):
        matches = (pattern.search(line) for pattern in _DEMOTIONS)
        if "unstable" in line and any(match and match["name"].lower() == name for match in matches):
            return line
    return None


def quote_demotion(root: Path, name: str) -> str:
    """A sentence to append to a message, or nothing."""
    line = demotion(root, name)
    return f' The kernel logged: "{line}".' if line else ""


def watchdog_rested_after(root: Path, moment: float) -> bool:
    """`moment` is on the log's clock, in seconds since the boot."""
    return any("clock-skew test skipped" in line and at + _REST_SECONDS > moment for at, line in stamped(Tree(root)))


def with_figures(lines: Iterable[str]) -> Iterator[str]:
    """Each verdict of the watchdog has the lines with its figures joined on."""
    held: list[str] = []
    for line in lines:
        figures = _FIGURES.match(line) if 0 < len(held) <= _MAX_FIGURES and "unstable" in held[0] else None
        if figures:
            held.append(" ".join(figures[1].split()))
            continue
        if held:
            yield _joined(held)
        held = [line]
    if held:
        yield _joined(held)


def _joined(parts: list[str]) -> str:
    verdict, *figures = parts
    return f"{verdict.rstrip(':')}: {', '.join(figures)}" if figures else verdict


def messages(tree: Tree) -> list[str] | None:
    """None if the log is closed."""
    found = records(tree)
    return found and [record.partition(";")[2] for record in found]


def stamped(tree: Tree) -> Iterator[tuple[float, str]]:
    """Each message, after its time in seconds since the boot."""
    for record in filter(None, map(_RECORD.fullmatch, records(tree) or [])):
        yield int(record[1]) / 1e6, record[2]


def records(tree: Tree) -> list[str] | None:
    return tree.machine.log_records(tree.outside("/dev/kmsg"))
