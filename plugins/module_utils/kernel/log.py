"""Finds out whether the kernel gave up on a clocksource, and the line in which it did."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from .sysfs import Sysfs, is_demoted

# The watchdog's wording has changed over the years. Its retries and read time-outs are not demotions.
_DEMOTIONS = (
    re.compile(r"Marking (?P<name>TSC) unstable"),
    re.compile(r"Marking clocksource '?(?P<name>[\w.-]+)'? (?:as )?unstable"),
    re.compile(r"Clocksource (?P<name>[\w.-]+) unstable"),
)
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
    for line in messages(root / "dev/kmsg"):
        matches = (pattern.search(line) for pattern in _DEMOTIONS)
        if "unstable" in line and any(match and match["name"].lower() == name for match in matches):
            return line
    return None


def quote_demotion(root: Path, name: str) -> str:
    """A sentence to append to a message, or nothing."""
    line = demotion(root, name)
    return f' The kernel logged: "{line}".' if line else ""


def messages(path: Path) -> Iterator[str]:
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
            yield from (line.partition(";")[2] for line in record.decode(errors="replace").splitlines())
    finally:
        os.close(descriptor)
