"""From what the operator asked for to the names of sources on one host."""

from __future__ import annotations

from typing import Sequence

from ..errors import FleetclockError
from ..kernel.cmdline import validate_name
from ..kernel.sources import BOOT_STAND_IN, TICKING, TRAPPING
from .system import System


def resolve_name(system: System, asked: str) -> str:
    """The source that `clocksource_name` means on this host."""
    try:
        if not asked:
            raise FleetclockError("Set clocksource_name to the source that you want.")
        validate_name(asked)
    except FleetclockError as error:
        raise FleetclockError(f"{error} This host offers: {', '.join(system.sysfs.offered())}.") from error
    return asked


def sources_to_compare(system: System, asked: Sequence[str]) -> list[str]:
    """Without the source in use. The slow ones come last, since they can cost the host its TSC."""
    names = [resolve_name(system, name) for name in asked if name != "all"]
    if not asked or "all" in asked:
        left_out = (BOOT_STAND_IN, *TICKING, *(() if asked else TRAPPING))
        names += [name for name in system.sysfs.offered() if name not in left_out]
    others = [name for name in dict.fromkeys(names) if name != system.sysfs.current()]
    return sorted(others, key=lambda name: name in TRAPPING)
