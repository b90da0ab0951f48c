"""Checks that time goes forward on each CPU, and between CPUs."""

from __future__ import annotations

import mmap
import os
import signal
import time
from typing import Callable

from ..errors import FleetclockError

Clock = Callable[[], int]

READINGS = 2000
_PARENT, _CHILD, _CHILD_STEP, _CHILD_ROUNDS = range(4)
# Longer than any tick, so that even a tick-based source must advance.
_ADVANCE_SECONDS = 0.02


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
