"""The lines in which the kernel gave up on the TSC, and no others."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable

from ..errors import FleetclockError
from ..system.process import run_program
from . import log

MAX_LINES, MAX_CHARACTERS = 4, 400
# Anchored, so that a line that merely quotes these words, such as the command line, is not taken for one.
_VERDICTS = re.compile(
    r"(?:clocksource: |tsc: )?(?:timekeeping watchdog[^:]{0,20}: )?"
    r"(?:Marking TSC unstable|Marking clocksource '?tsc'? (?:as )?unstable|Clocksource tsc unstable"
    r"|Measured \d+ cycles TSC warp)"
)


def tsc_lines(root: Path, *, ask_journal: bool) -> list[str] | None:
    """None if no log is open to us. The journal keeps what the ring has dropped, and some users may read it."""
    found = verdicts(log.messages(root / "dev/kmsg")) if _opens(root / "dev/kmsg") else None
    return found or (ask_journal and _from_journal()) or found


def verdicts(lines: Iterable[str]) -> list[str]:
    return [line[:MAX_CHARACTERS] for line in log.with_figures(lines) if _VERDICTS.match(line)][:MAX_LINES]


def _opens(path: Path) -> bool:
    try:
        path.open("rb", buffering=0).close()
    except OSError:
        return False
    return True


def _from_journal() -> list[str]:
    wanted = "unstable|warp|(wd|cs)_now|skewed|interval:|< cpu"
    command = ["journalctl", "--dmesg", "--quiet", "--no-pager", "--output=cat", f"--grep={wanted}"]
    try:
        return verdicts(run_program(command, seconds=10).splitlines())
    except FleetclockError:
        return []
