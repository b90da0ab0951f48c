"""What a profile adds to a host file."""

from __future__ import annotations

import sys
from typing import TypedDict

from .notes import ALWAYS, SHARE, one_of, such_as

if sys.version_info >= (3, 9):
    from typing import Annotated


class Caller(TypedDict):
    process: str
    name: str
    share: float


class Estimate(TypedDict, total=False):
    """Of a switch to `clocksource`, from the costs that `compare_run` measured."""

    compare_run: Annotated[str, ALWAYS]
    clocksource: Annotated[str, ALWAYS]
    safe: Annotated[bool, ALWAYS]
    cost_now_ns: Annotated[float, ALWAYS]
    cost_then_ns: Annotated[float, ALWAYS]
    calls_per_second: Annotated[float, ALWAYS]
    cores_regained: Annotated[float, ALWAYS]
    clock_cpu_share: Annotated[float, ALWAYS]
    weak: Annotated[list[str], ALWAYS]


class EarlierProfile(TypedDict, total=False):
    run: str
    clocksource: str | None
    target: str | None
    clock_cpu_share: float | None
    ci_low: float | None
    ci_high: float | None
    cores: float | None
    cores_regained: Annotated[float | None, "Measured, for the work done then."]
    estimate: Estimate | None


class Profile(TypedDict, total=False):
    """What the clock costs a workload. Absent unless there were enough samples."""

    target: Annotated[str, such_as("the whole host", "unit cassandra.service", "process java")]
    clock_cpu_share: Annotated[float, ALWAYS, SHARE, "Of the target's CPU time."]
    ci_low: Annotated[float, SHARE, "With ci_high, its 95% interval."]
    ci_high: Annotated[float, SHARE]
    parts: Annotated[dict[str, float], "That share, split into vdso, syscall, library, kernel and cpu_time."]
    callers: list[Caller]
    cores: Annotated[float, "In use by the target."]
    clock_cores: Annotated[float, "Those of them that read the time."]
    syscalls_per_second: Annotated[float, "Time system calls. Absent where they could not be counted."]
    remedy: Annotated[str, "Where the target makes system calls that no source would spare it."]
    jvm: Annotated[bool, "The process or unit has a JVM."]
    samples: int
    seconds: float
    hertz: int
    event: Annotated[str, one_of("cpu-clock", "cycles")]
    stacks: Annotated[str, one_of("fp", "dwarf")]
    estimate: Annotated[Estimate | None, "Null without a comparison."]
    before: EarlierProfile
