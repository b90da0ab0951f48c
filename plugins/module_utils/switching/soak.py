"""Observes a newly chosen source for a while. The controller checks its rate, which the host cannot judge alone."""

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
_WATCHDOG_RESTED = (
    "The host was too busy for the kernel's watchdog, which then rests for five minutes, so it may not have checked "
    "tsc during the soak. Run audit after that time: it shows whether the kernel has kept tsc."
)


def observe(
    root: Path, name: str, seconds: float, ntp_before: float | None, announce: Callable[[float], object]
) -> list[str]:
    """Raises at the first sign of trouble; returns the warnings. `announce` hears how long each round may last."""
    # NTP steers neither this clock nor the log's.
    began = time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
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
    return [_WATCHDOG_RESTED] if name == "tsc" and log.watchdog_rested_after(root, began) else []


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
