"""Finds out whether the kernel gave up on a clocksource, and the line in which it did."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterable, Iterator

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
_MAX_RECORDS = 1_000_000


def given_up(root: Path, name: str) -> str | None:
    """A sentence that says so, or None. A source can be given up and still be listed, or even be in use."""
    line, sysfs = demotion(root, name), Sysfs(root)
    if line:
        return f'The kernel has marked {name} unstable: "{line}".'
    if is_demoted(name, sysfs.current(), sysfs.offered()):
        return f"The kernel has marked {name} unstable, as its list of sources shows. Its log no longer says why."
    return None


def demotion(root: Path, name: str) -> str | None:
    for line in with_figures(messages(root / "dev/kmsg")):
        matches = (pattern.search(line) for pattern in _DEMOTIONS)
        if "unstable" in line and any(match and match["name"].lower() == name for match in matches):
            return line
    return None


def quote_demotion(root: Path, name: str) -> str:
    """A sentence to append to a message, or nothing."""
    line = demotion(root, name)
    return f' The kernel logged: "{line}".' if line else ""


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


def messages(path: Path) -> Iterator[str]:
    return (record.partition(";")[2] for record in records(path))


def records(path: Path) -> Iterator[str]:
    """Each as `level,number,microseconds,flags;message`."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return
    try:
        for _number in range(_MAX_RECORDS):
            try:
                record = os.read(descriptor, 16384)
            except BrokenPipeError:
                # The ring overwrote the record that was next.
                continue
            except OSError:
                return
            if not record:
                return
            yield from record.decode(errors="replace").splitlines()
    finally:
        os.close(descriptor)
