"""Read-only questions about the next boot, and about later kernels."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import FleetclockError
from ..kernel import cmdline
from ..kernel.masking import masked
from ..records.audit import LaterKernel
from . import detect, unit
from .files.plan import Draft
from .files.root import Root
from .files.shell_variables import UNKNOWN


class NextBoot(NamedTuple):
    loader: str | None = None
    cmdline: str | None = None
    # What the command line asks for. It is None also where `problem` says that the line is not known.
    clocksource: str | None = None
    # What our unit will write afterwards.
    unit_clocksource: str | None = None
    problem: str | None = None


class Future(NamedTuple):
    kernels: list[LaterKernel]
    # Why that list may be short or wrong.
    problem: str | None = None


def next_boot(root: Root) -> NextBoot:
    """Gives as much as can be read: many distributions keep the boot files from all but root."""
    found = NextBoot()
    try:
        found = found._replace(unit_clocksource=unit.selected(root))
        loader = detect.booting_loader(Draft(root))
        found = found._replace(loader=loader.name)
        line = loader.next_cmdline()
        return found._replace(cmdline=line, clocksource=_asked_for(line))
    except (FleetclockError, OSError) as error:
        return found._replace(problem=str(error))


def future(root: Root) -> Future:
    """What the entries of later kernels will ask for, as far as the settings tell without being run."""
    try:
        loader = detect.booting_loader(Draft(root))
        today = _asked_for(loader.next_cmdline(one_shot=False))
        origins = loader.origins()
        problem = loader.generator(loader.draft).obstacle()
    except (FleetclockError, OSError) as error:
        return Future([], str(error))
    kernels = []
    for origin in origins:
        if UNKNOWN in origin.cmdline.rpartition("clocksource=")[2]:
            problem = problem or f"Only running {origin.path} could tell its arguments."
        else:
            asked = _asked_for(origin.cmdline)
            kernels.append(LaterKernel(when=origin.when, path=origin.path, clocksource=asked, instead_of=today))
    return Future(kernels, problem)


def _asked_for(line: str) -> str | None:
    """The source that the line asks for, fit to be shown: after an open quote, the name would hold all the rest."""
    return cmdline.clocksource(masked(line))
