"""Checks a name for an image, which has no running kernel to say what it offers."""

from __future__ import annotations

import difflib
import re

from ..boot import unit
from ..errors import FleetclockError
from ..kernel import cmdline
from ..kernel.sources import KNOWN_SOURCES

# Those of POWER, s390 and RISC-V are real too, though there is no advice on them.
NAMES = (unit.AUTO, *KNOWN_SOURCES, "timebase", "tod", "riscv_clocksource")


def require_real(name: str | None, *, force: bool) -> None:
    """`force` lets through a name that we have not heard of, but never another spelling of one that we know."""
    if not name:
        raise FleetclockError("Set clocksource_name to auto, or to the kernel's name for a source, such as tsc.")
    cmdline.validate_name(name)
    if name in NAMES:
        return
    real = {_letters(known): known for known in NAMES}
    if _letters(name) in real:
        raise FleetclockError(
            f"{name} would be ignored at boot, since names must match exactly. "
            f"Set clocksource_name to {real[_letters(name)]}."
        )
    if not force:
        guess = "".join(f" Did you mean {real[near]}?" for near in difflib.get_close_matches(_letters(name), real, 1))
        raise FleetclockError(
            f"{name} is not a clocksource that fleetclock knows, and a kernel ignores a name that it lacks.{guess} "
            f"Choose one of {', '.join(NAMES)}; or set clocksource_force if the name is right."
        )


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
