"""Watches a newly chosen source for a while. The controller checks its rate, which the host cannot judge alone."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Callable

from ..errors import FleetclockError
from ..kernel import log, ntp
from ..kernel.sysfs import Sysfs
from . import monotonic

NTP_ALLOWANCE_SECONDS = 0.05
_PAUSE_SECONDS = 0.5
# A sweep takes milliseconds for each CPU, and far longer on a host that is short of them.
_SWEEP_ALLOWANCE_SECONDS = 30


def soak(root: Path, name: str, seconds: float, ntp_before: float | None, announce: Callable[[float], object]) -> None:
    """Raises at the first sign of trouble. `announce` hears how long each round may last."""
    end = time.monotonic() + seconds
    while True:
        announce(_SWEEP_ALLOWANCE_SECONDS)
        monotonic.check_all_cpus()
        require_kept(root, name)
        if time.monotonic() >= end:
            break
        time.sleep(_PAUSE_SECONDS)
    if ntp_before is not None:
        require_ntp_held(ntp_before, ntp.offset_seconds())


def require_kept(root: Path, name: str) -> None:
    current = Sysfs(root).current()
    if current != name:
        raise FleetclockError(f"The kernel runs {current}, not {name}.{log.quote_demotion(root, name)}")


def require_ntp_held(before: float | None, after: float | None) -> None:
    if before is None:
        return
    if after is None:
        raise FleetclockError("The clock was in step with NTP before the switch, and no longer is.")
    if abs(after) > abs(before) + NTP_ALLOWANCE_SECONDS:
        raise FleetclockError(f"NTP's offset grew from {before * 1000:.1f} ms to {after * 1000:.1f} ms.")
