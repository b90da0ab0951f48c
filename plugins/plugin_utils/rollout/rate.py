"""Judges the rate of a host's clock against the controller's, allowing for the time that each reading took."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils.errors import FleetclockError

# Ten times what the kernel's NTP loop can correct, so that ordinary slewing at either end does not count.
TOLERANCE = 0.005
UPTIME_RESOLUTION = 0.01


class Reading(NamedTuple):
    """The host's uptime, read at some moment between two times on the controller."""

    asked: float
    uptime: float
    answered: float


class Rate(NamedTuple):
    """Bounds on the host's seconds per second of the controller's."""

    low: float
    high: float

    def agrees_with(self, other: Rate) -> bool:
        return self.low <= other.high + TOLERANCE and other.low <= self.high + TOLERANCE

    def __str__(self) -> str:
        return f"between {self.low:.2%} and {self.high:.2%}"


EXACT = Rate(1, 1)


def rate_between(first: Reading, last: Reading) -> Rate:
    passed = last.uptime - first.uptime
    shortest = max(last.asked - first.answered, 1e-6)
    return Rate((passed - UPTIME_RESOLUTION) / (last.answered - first.asked), (passed + UPTIME_RESOLUTION) / shortest)


def judge(name: str, before: Rate, after: Rate) -> str | None:
    """Raises if the source is at fault. Returns a warning if the clock was just as wrong without it."""
    if after.agrees_with(EXACT):
        return None
    if not before.agrees_with(EXACT) and after.agrees_with(before):
        return (
            f"The host's clock runs at {after} of the controller's rate, but did so before the change too. "
            "The fault is not the source's: look at the hypervisor, NTP, or the controller's own clock."
        )
    raise FleetclockError(f"On {name}, the host's clock ran at {after} of the controller's rate.")
