"""Why a call entered the kernel, what it costs, and what to do about it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...module_utils.records.census import CLOCK, LIBRARY, PROGRAM, SOURCE
from ..bench.census import Caller, Heard

_VDSO = "[vdso]"
_CPU_TIME = ("process_cputime", "thread_cputime")
_COARSE = ("time", "realtime_coarse", "monotonic_coarse")
_NEVER_FAST = (*_CPU_TIME, "realtime_alarm", "boottime_alarm", "device", "other")
# On x86, the vDSO has had all of these only since Linux 5.3.
_LATE = ("monotonic_raw", "boottime", "tai")
_SHARED_OBJECT = re.compile(r"\.so(\.|$| )")


class Ground(NamedTuple):
    """What the host offers to a program that reads the time in the right way."""

    # vdso, syscall, or None where it is not known.
    path: str | None
    lacks_vdso: bool
    lacks_late_clocks: bool


class Cause(NamedTuple):
    name: str
    file: str | None
    remedy: str


def cause_of(caller: Caller, host: Ground) -> Cause:
    clock, file = caller["clock"], caller["file"]
    if clock in _CPU_TIME:
        return Cause(CLOCK, None, "A CPU-time clock always enters the kernel. Have it read that clock less often.")
    is_late = clock in _LATE and host.lacks_late_clocks
    if clock in _NEVER_FAST or is_late or (file == _VDSO and host.path == "vdso"):
        remedy = "This kernel has no fast path for the clock. Have it read CLOCK_MONOTONIC or CLOCK_REALTIME."
        return Cause(CLOCK, None, remedy)
    if file == _VDSO or host.lacks_vdso or (file is None and host.path == "syscall"):
        return Cause(SOURCE, None, "The host sends every reading into the kernel. Follow the host's advice.")
    if file and "/libstdc++" in file:
        remedy = (
            f"Replace {file}, whose std::chrono makes a system call, with the distribution's or with one that was "
            "built against glibc 2.17 or newer."
        )
        return Cause(LIBRARY, file, remedy)
    if file and _SHARED_OBJECT.search(file):
        return Cause(LIBRARY, file, f"Replace {file}, which makes the system call itself, with a build that does not.")
    if caller["static"]:
        remedy = f"{file} is linked statically. Have it call the clock_gettime of musl, or of glibc 2.31 or newer."
        return Cause(PROGRAM, file, remedy)
    remedy = f"{file or 'It'} makes the system call itself. Have it call the C library's clock_gettime."
    return Cause(PROGRAM, file, remedy)


def cost_ns(clock: str, heard: Heard) -> float:
    if clock in _CPU_TIME:
        return heard["cpu_time_ns"]
    return heard["coarse_ns"] if clock in _COARSE else heard["precise_ns"]


def saving_ns(caller: Caller, cause: Cause, host: Ground, heard: Heard) -> float:
    """What a source that the vDSO can read would take off one such call."""
    if host.path == "vdso" or host.lacks_vdso or caller["clock"] in (*_COARSE, *_NEVER_FAST):
        return 0
    then = heard["fast_ns"]
    if cause.name != SOURCE:
        # It would still enter the kernel, and only read a faster source there.
        then += heard["coarse_ns"]
    return max(0, heard["precise_ns"] - then)
