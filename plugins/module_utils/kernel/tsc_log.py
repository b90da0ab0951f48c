"""The lines in which the kernel gave up on the TSC, and no others."""

from __future__ import annotations

import re
from typing import Iterable

from ..errors import FleetclockError
from ..system.tree import Tree
from . import log

MAX_LINES, MAX_CHARACTERS = 4, 400
# Anchored, so that a line that merely quotes these words, such as the command line, is not taken for one.
VERDICTS = re.compile(
    r"(?:clocksource: |tsc: )?(?:timekeeping watchdog[^:]{0,20}: )?"
    r"(?:Marking TSC unstable|Marking clocksource '?tsc'? (?:as )?unstable|Clocksource tsc unstable"
    r"|Measured \d+ cycles TSC warp)"
)


def tsc_lines(tree: Tree, *, ask_journal: bool) -> list[str] | None:
    """The kernel's verdicts on the TSC, or None if no log is open. The journal keeps what the ring has dropped."""
    ring = log.messages(tree)
    found = None if ring is None else verdicts(ring)
    if ask_journal and not found:
        return verdicts(_journal(tree, "cat")) or found
    return found


def verdicts(lines: Iterable[str]) -> list[str]:
    return [line[:MAX_CHARACTERS] for line in log.with_figures(lines) if VERDICTS.match(line)][:MAX_LINES]


def journal_time(tree: Tree) -> float | None:
    """When the journal took down the first verdict, in seconds since 1970."""
    for line in _journal(tree, "short-unix"):
        entry = re.fullmatch(r"(\d{1,10}\.\d+) \S+ kernel: (.*)", line)
        if entry and VERDICTS.match(entry[2]):
            return float(entry[1])
    return None


def ring_time(tree: Tree) -> float | None:
    """When the first verdict was given by the ring's own clock, which drifts, and stops during a suspend."""
    booted = re.search(r"(?m)^btime (\d{1,10})$", tree.text("/proc/stat"))
    since = next((at for at, line in log.stamped(tree) if VERDICTS.match(line)), None)
    return int(booted[1]) + since if booted and since is not None else None


def _journal(tree: Tree, style: str) -> list[str]:
    command = ["journalctl", "--dmesg", "--quiet", "--no-pager", f"--output={style}", f"--grep={log.OF_INTEREST}"]
    try:
        return tree.machine.run(command, seconds=10).splitlines()
    except FleetclockError:
        return []
