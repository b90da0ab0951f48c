"""What a census adds to a host file."""

from __future__ import annotations

import sys
from typing import TypedDict

from .notes import NEEDED, SHARE, one_of, such_as

if sys.version_info >= (3, 9):
    from typing import Annotated

# Why a call entered the kernel: the host's source, a library or the program asked it to, or the clock always does.
SOURCE, LIBRARY, PROGRAM, CLOCK = CAUSES = ("source", "library", "program", "clock")


class Waste(TypedDict, total=False):
    """Time system calls, and why they are made."""

    cause: Annotated[str, NEEDED, one_of(*CAUSES)]
    file: Annotated[str | None, "The library or the program that makes them."]
    remedy: Annotated[str, NEEDED]
    clocks: Annotated[list[str], NEEDED, such_as(["monotonic", "gettimeofday", "thread_cputime"])]
    calls_per_second: Annotated[float, NEEDED]
    cores: Annotated[float, NEEDED]


class Service(Waste, total=False):
    """All such calls of one service. Its cause, file and remedy are those of its largest part."""

    service: Annotated[str, NEEDED, such_as("cassandra.service", "pod shop/web", "container nginx", "python3")]
    programs: Annotated[list[str], NEEDED]
    parts: Annotated[list[Waste], NEEDED, "One for each cause, the largest first."]
    margin: Annotated[float, SHARE, "Half of the 95% interval of its rate, as a share of that."]
    cores_regained: Annotated[float, "What a source that the vDSO can read would give back."]


class CensusSummary(TypedDict, total=False):
    seconds: float
    listened_share: Annotated[float, SHARE]
    cost_ns: Annotated[float, "Of a reading that enters the kernel."]
    fast_ns: Annotated[float, "Of one through the vDSO, estimated from its parts."]
    running: Annotated[list[str], "The services that ran, whether or not they made such calls."]
    unseen: Annotated[list[str], "32-bit programs, whose calls cannot be counted."]
