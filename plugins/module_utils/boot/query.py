"""Read-only questions about the next boot."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import FleetclockError
from . import cmdline, detect, unit
from .plan import Draft
from .root import Root


class NextBoot(NamedTuple):
    loader: str | None = None
    cmdline: str | None = None
    # What the command line asks for. It is None also where `problem` says that the line is not known.
    clocksource: str | None = None
    # What our unit will write afterwards.
    unit_clocksource: str | None = None
    problem: str | None = None


def next_boot(root: Root) -> NextBoot:
    """Gives as much as can be read: many distributions keep the boot files from all but root."""
    found = NextBoot()
    try:
        found = found._replace(unit_clocksource=unit.selected(root))
        loader = detect.booting_loader(Draft(root))
        found = found._replace(loader=loader.name)
        line = loader.next_cmdline()
        return found._replace(cmdline=line, clocksource=cmdline.clocksource(line))
    except (FleetclockError, OSError) as error:
        return found._replace(problem=str(error))
