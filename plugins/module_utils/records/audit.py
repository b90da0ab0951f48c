"""What an audit adds to a host file."""

from __future__ import annotations

import sys
from typing import TypedDict

from .notes import NEEDED, one_of

if sys.version_info >= (3, 9):
    from typing import Annotated

KERNEL_UPDATE, REGENERATION = "kernel-update", "regeneration"


class TimeSync(TypedDict, total=False):
    """The offset is chrony's, and the frequency chrony's or the kernel's. Both are positive if ahead or fast."""

    daemon: Annotated[str | None, NEEDED]
    synchronised: Annotated[bool | None, NEEDED, "Null where a daemon runs but does not say."]
    offset_seconds: float
    frequency_ppm: float
    has_sources: bool


class LaterKernel(TypedDict):
    """What the command line of a later entry will ask for."""

    when: Annotated[str, one_of(KERNEL_UPDATE, REGENERATION)]
    path: Annotated[str, "The file that it is made from."]
    clocksource: str | None
    instead_of: Annotated[str | None, "What the default entry asks for today."]


class BootSettings(TypedDict, total=False):
    loader: str | None
    clocksource: Annotated[str | None, "What the command line asks for."]
    unit_clocksource: Annotated[str | None, "What fleetclock's unit will write afterwards."]
    arguments: Annotated[list[str], "Those that bear on the time."]
    future: list[LaterKernel]
    future_problem: Annotated[str | None, "Why that list may be short or wrong."]
    problem: Annotated[str | None, "Why the command line is not known."]


class Setter(TypedDict, total=False):
    """Another file that sets the source at boot."""

    path: Annotated[str, NEEDED]
    line: Annotated[int, NEEDED]
    clocksource: Annotated[str | None, NEEDED, "Null unless the line names one known source."]
    conditional: Annotated[bool, "It is in a branch, or its unit has conditions, so it may never run on this host."]


class Baked(TypedDict):
    """The image's manifest."""

    clocksource: str
    method: str
    tool_version: str


class WatchEvent(TypedDict, total=False):
    """A line of the watch's log."""

    event: Annotated[str, NEEDED, "source, tsc_lost, step or suspend."]
    time: Annotated[str, NEEDED, "In UTC, by the host's clock."]
    this_boot: Annotated[bool, NEEDED]
    before: str
    after: str
    reason: str
    seconds: Annotated[float, "The size of a step, or the length of a suspend."]


class Moment(TypedDict):
    time: Annotated[str, "In UTC, by the host's clock."]
    by: Annotated[str, one_of("watch", "journal", "ring")]


class Audit(TypedDict, total=False):
    """What audit and qualify read beyond the host's facts. A container has no boot settings."""

    root: bool
    boot: Annotated[str, "The kernel's boot id."]
    path: Annotated[str | None, one_of("vdso", "syscall", None)]
    coarse_path: Annotated[str | None, one_of("vdso", "syscall", None), "That of a clock which reads no source."]
    kernel_log: Annotated[list[str] | None, "Verdicts on the TSC; null if the log was closed."]
    tsc_lost_at: Annotated[Moment, "When the first of those verdicts was given."]
    watch: Annotated[list[WatchEvent], "Oldest first."]
    time: TimeSync
    counter_readers: Annotated[list[str], "Running programs that can read the counter themselves."]
    next_boot: BootSettings
    setters: list[Setter]
    unreadable: list[str]
    baked: Baked | None
