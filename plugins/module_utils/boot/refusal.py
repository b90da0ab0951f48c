"""A refusal that another setting might get past. The editor offers only those that it has tried and found to work."""

from __future__ import annotations

from ..errors import FleetclockError


class Refusal(FleetclockError):
    """The other way to persist may work. `force_if` says when clocksource_force would be right, if it ever is."""

    def __init__(self, message: str, *, force_if: str = "") -> None:
        super().__init__(message)
        self.force_if = force_if
