"""What must hold before a host is switched to a source. A new check is one function and one row of CHECKS."""

from __future__ import annotations

from enum import Enum
from typing import Callable

from ..advice.advise import risk_of
from ..errors import FleetclockError
from ..kernel import log
from ..kernel.sources import BOOT_STAND_IN, TICKING, TRAPPING
from . import vdso
from .system import System


class Weight(Enum):
    FACT = "always refuses"
    JUDGEMENT = "refuses unless forced"
    CAUTION = "warns"


def _marked_unstable(system: System, name: str) -> str | None:
    verdict = log.given_up(system.root, name)
    if verdict is None:
        return None
    in_use = " The host still runs on it, so its time may be wrong." if name == system.sysfs.current() else ""
    others = ", ".join(other for other in system.sysfs.offered() if other != name) or "no other source"
    return (
        f"{verdict}{in_use} Only a reboot can bring it back, and clocksource_force cannot. Find the cause first. "
        f"This host offers: {others}."
    )


def _not_offered(system: System, name: str) -> str | None:
    offered = system.sysfs.offered()
    if name in offered:
        return None
    why = " Only a kernel with a periodic tick (nohz=off highres=off) takes it; clocksource_force cannot help."
    return f"This host does not offer {name}.{why if name in TICKING else ''} It offers: {', '.join(offered)}."


def _stand_in(_system: System, name: str) -> str | None:
    return f"{name} exists only while the kernel boots. Choose tsc." if name == BOOT_STAND_IN else None


def _tick_based(_system: System, name: str) -> str | None:
    return f"{name} advances only at timer ticks, milliseconds apart." if name in TICKING else None


def _slow(_system: System, name: str) -> str | None:
    if name not in TRAPPING:
        return None
    return f"On {name} every reading of the time is a system call and a device access, at many times the usual cost."


def _watchdog_off(system: System, name: str) -> str | None:
    cause = system.situation.tsc_unwatched if name == "tsc" else None
    return cause and f"{cause}, so the kernel would not notice a faulty TSC, in the soak or later."


def _advised_against(system: System, name: str) -> str | None:
    risk = risk_of(system.situation, name)
    return risk and f"{name} is advised against here. {risk}"


CHECKS: tuple[tuple[Weight, Callable[[System, str], str | None]], ...] = (
    (Weight.FACT, _marked_unstable),
    (Weight.FACT, _not_offered),
    (Weight.FACT, _stand_in),
    (Weight.JUDGEMENT, _tick_based),
    (Weight.JUDGEMENT, vdso.risk),
    (Weight.CAUTION, _slow),
    (Weight.CAUTION, _watchdog_off),
    (Weight.CAUTION, _advised_against),
)


def require_fit(system: System, name: str, *, force: bool) -> list[str]:
    """Raises the first refusal; returns the warnings."""
    warnings: list[str] = []
    for weight, check in CHECKS:
        problem = check(system, name)
        if problem is None:
            continue
        if weight is Weight.FACT:
            raise FleetclockError(problem)
        if weight is Weight.JUDGEMENT and not force:
            raise _unless_forced(problem)
        warnings.append(problem)
    return warnings


def require_harmless(system: System, name: str, *, force: bool) -> list[str]:
    """The one check that holds for going back too: no process is at risk. Returns the warnings."""
    problem = vdso.risk(system, name)
    if problem and not force:
        raise _unless_forced(problem)
    return [problem] if problem else []


def _unless_forced(problem: str) -> FleetclockError:
    return FleetclockError(f"{problem} To go ahead all the same, set clocksource_force.")
