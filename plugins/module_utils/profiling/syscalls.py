"""Counting time system calls, which samples cannot do."""

from __future__ import annotations

from pathlib import Path

from ..errors import FleetclockError
from ..system.process import run_program
from ..system.tree import Tree
from .perf import ENVIRONMENT, START_SECONDS
from .target import Target

_CALLS = ("clock_gettime", "gettimeofday", "time")


def per_second(target: Target, profile_seconds: int) -> float:
    """Tracing slows every system call of the host a little, so it is brief, and apart from the sampling."""
    milliseconds = max(200, 10 * profile_seconds)
    events = ",".join(_events())
    command = ["perf", "stat", "--log-fd", "1", "-x", ",", "-I", str(milliseconds), "-e", events, *target.selection()]
    sleep = ["--", "sleep", str(milliseconds / 1000 + 0.05)]
    return rate_in(run_program([*command, *sleep], seconds=START_SECONDS, env=ENVIRONMENT))


def rate_in(output: str) -> float:
    """Of the first interval. A task that never ran in it is `<not counted>`."""
    rows = [line.strip().split(",") for line in output.splitlines() if ",syscalls:" in line]
    counts = [row[1].replace("<not counted>", "0") for row in rows if row[0] == rows[0][0]]
    if not counts or not all(count.isdigit() for count in counts):
        raise FleetclockError("perf stat gave no counts")
    return sum(map(int, counts)) / float(rows[0][0])


def _events() -> list[str]:
    # Left to look for it, perf would mount tracefs and leave it mounted.
    mounts = (line.split() for line in Tree().text("/proc/mounts").splitlines())
    folders = [Path(mount[1]) for mount in mounts if mount[2:3] == ["tracefs"]]
    if not folders:
        raise FleetclockError("tracefs is not mounted; mount it at /sys/kernel/tracing")
    calls = [call for call in _CALLS if Tree(folders[0]).text(f"events/syscalls/sys_enter_{call}/id")]
    if not calls:
        raise FleetclockError("this kernel has no system call tracepoints, or they need root")
    return [f"syscalls:sys_enter_{call}" for call in calls]
