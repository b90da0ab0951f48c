"""Observes a newly chosen source for a while. The controller checks its rate, which the host cannot judge alone."""

from __future__ import annotations

import mmap
import os
import signal
import time
from pathlib import Path
from typing import Callable

from ..errors import FleetclockError
from ..kernel import log, ntp
from ..kernel.sysfs import Sysfs

NTP_ALLOWANCE_SECONDS = 0.05
_PAUSE_SECONDS = 0.5
# A sweep takes milliseconds for each CPU, and far longer on a host that is short of them.
_SWEEP_ALLOWANCE_SECONDS = 30
_WATCHDOG_RESTED = (
    "The host was too busy for the kernel's watchdog, which then rests for five minutes, so it may not have checked "
    "tsc during the soak. Run audit after that time: it shows whether the kernel has kept tsc."
)
Clock = Callable[[], int]

READINGS = 2000
_PARENT, _CHILD, _CHILD_STEP, _CHILD_ROUNDS = range(4)
# Longer than any tick, so that even a tick-based source must advance.
_ADVANCE_SECONDS = 0.02


def observe(
    root: Path, name: str, seconds: float, ntp_before: float | None, announce: Callable[[float], object]
) -> list[str]:
    """Raises at the first sign of trouble; returns the warnings. `announce` hears how long each round may last."""
    # NTP steers neither this clock nor the log's.
    began = time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
    end = time.monotonic() + seconds
    while True:
        announce(_SWEEP_ALLOWANCE_SECONDS)
        check_all_cpus()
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


def check_all_cpus(clock: Clock = time.monotonic_ns) -> None:
    """Pairs the first CPU that we may use with each other one in turn, so at most two are busy at once."""
    allowed = os.sched_getaffinity(0)
    first, *others = sorted(allowed)
    try:
        os.sched_setaffinity(0, {first})
        started = clock()
        for cpu in others or [first]:
            step = _largest_step_back(cpu, clock)
            if step:
                where = f"on CPU {cpu}" if cpu == first else f"on or between CPUs {first} and {cpu}"
                raise FleetclockError(f"Time went back by {step} ns {where}.")
        time.sleep(_ADVANCE_SECONDS)
        for cpu in (first, *others):
            os.sched_setaffinity(0, {cpu})
            if clock() <= started:
                raise FleetclockError(f"Time stands still on CPU {cpu}.")
    finally:
        os.sched_setaffinity(0, allowed)


def _largest_step_back(cpu: int, clock: Clock) -> int:
    """Two processes publish their readings; each reading must be no earlier than the last one that either published."""
    slots = memoryview(mmap.mmap(-1, 32)).cast("q")
    parent = os.getpid()
    child = os.fork()
    if child == 0:
        try:
            os.sched_setaffinity(0, {cpu})
            while os.getppid() == parent:
                slots[_CHILD_STEP] = max(slots[_CHILD_STEP], _read_in_turn(slots, _CHILD, clock, 50))
                slots[_CHILD_ROUNDS] += 1
        finally:
            os._exit(0)
    try:
        _wait_for_a_whole_round(slots, cpu)
        step = _read_in_turn(slots, _PARENT, clock, READINGS)
        # On a busy host the child may not have run meanwhile; let it judge our last reading too.
        _wait_for_a_whole_round(slots, cpu)
        return max(step, slots[_CHILD_STEP])
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _read_in_turn(slots: memoryview, own: int, clock: Clock, readings: int) -> int:
    step = 0
    for _reading in range(readings):
        published = max(slots[_PARENT], slots[_CHILD])
        slots[own] = now = clock()
        step = max(step, published - now)
    return step


def _wait_for_a_whole_round(slots: memoryview, cpu: int) -> None:
    enough = slots[_CHILD_ROUNDS] + 2
    for _reading in range(10_000):
        if slots[_CHILD_ROUNDS] >= enough:
            return
        time.sleep(0.001)
    raise FleetclockError(f"The soak got no time on CPU {cpu} in 10 s. Try again when the host is less busy.")
