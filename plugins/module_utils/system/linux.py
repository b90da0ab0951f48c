"""The one line that a host gets if it is not Linux."""

from __future__ import annotations

import os

from ..errors import FleetclockError


def not_linux(system: str) -> FleetclockError:
    return FleetclockError(f"This host runs {system}, and fleetclock is for Linux. Leave it out with --limit.")


def require_linux() -> None:
    if os.uname().sysname != "Linux":
        raise not_linux(os.uname().sysname)
