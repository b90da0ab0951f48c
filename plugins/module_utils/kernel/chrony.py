"""What chrony knows of the clock."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..system.machine import LOCAL, Machine


class Tracking(NamedTuple):
    """Each figure is positive for a clock that is ahead or fast."""

    synchronised: bool
    # What chrony has still to correct, and what it measured last.
    offset_seconds: float
    last_offset_seconds: float
    frequency_ppm: float


def chronyc(report: str, *, seconds: float, machine: Machine = LOCAL) -> str:
    return machine.run(["chronyc", "-n", "-c", report], seconds=seconds)


def parse_tracking(text: str) -> Tracking | None:
    fields = text.strip().split(",")
    try:
        correction, last_offset, frequency = (float(fields[column]) for column in (4, 5, 7))
    except (IndexError, ValueError):
        return None
    if not math.isfinite(correction + last_offset + frequency):
        return None
    return Tracking(fields[-1] != "Not synchronised", 0 - correction, last_offset, frequency)
