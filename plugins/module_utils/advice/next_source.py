"""Foresees the source that a host will run after its next boot."""

from __future__ import annotations

from typing import NamedTuple

from ..kernel import cmdline
from ..kernel.sources import SLOW
from ..records.audit import Audit, LaterKernel, Setter
from .boot_rule import source_at_boot
from .situation import DISABLE_TSC, Situation


class NextSource(NamedTuple):
    # None where it cannot be told.
    name: str | None
    cause: str


class LaterSource(NamedTuple):
    """The source at boot before and after the boot entries are next made anew."""

    entry: LaterKernel
    old: str | None
    new: str | None


def later_source(host: Situation, audit: Audit) -> LaterSource | None:
    """How later boot entries will change the source. None if they ask for the same, or the unit overrides them."""
    boot = audit.get("next_boot", {})
    later = next((one for one in boot.get("future") or [] if one["clocksource"] != one["instead_of"]), None)
    if later is None or not host.offered or boot.get("unit_clocksource") in host.offered:
        return None

    def booted_with(asked: str | None) -> str | None:
        if boot.get("unit_clocksource") == "auto":
            return source_at_boot(host, asked)
        return asked if asked in host.offered else host.offered[0]

    return LaterSource(later, booted_with(later["instead_of"]), booted_with(later["clocksource"]))


def setters_that_run(host: Situation, audit: Audit) -> list[Setter]:
    """The lines that will set the source at boot.

    A branch counts only if the host runs what it writes: had it run, it would have changed any other source. That says
    nothing where fleetclock has switched the host since its boot, unless the file has a branch that fits.
    """
    setters, boot = audit.get("setters") or [], audit.get("next_boot", {})
    switched = boot.get("clocksource") == host.current != cmdline.clocksource(" ".join(host.arguments))
    fitting = {one["path"] for one in setters if one["clocksource"] == host.current}
    return [
        one
        for one in setters
        if not one.get("conditional")
        or one["clocksource"] in (None, host.current)
        or (switched and one["path"] not in fitting and one["clocksource"] in host.offered)
    ]


def rival_setter(host: Situation, audit: Audit, wanted: str | None) -> Setter | None:
    """A file that sets another source at boot, after all that tune can arrange."""
    rivals = (one for one in setters_that_run(host, audit) if one["clocksource"] != wanted)
    return next((one for one in rivals if one["clocksource"] in host.offered), None)


def is_set_by_unknown(host: Situation) -> bool:
    """Whether the host has left the source that it booted with, and nothing that the audit found did that."""
    if host.chosen_by or host.current not in host.offered:
        return False
    asked = cmdline.clocksource(" ".join(host.arguments))
    return host.current != (asked if asked in host.offered else host.offered[0])


def next_source(host: Situation, audit: Audit) -> NextSource:
    """Foresees the next boot's source. Boot files that cannot be read are taken to match the running line."""
    boot = audit.get("next_boot", {})
    arguments = host.arguments if boot.get("problem") else boot.get("arguments", [])
    asked, by_unit = cmdline.clocksource(" ".join(arguments)), boot.get("unit_clocksource")
    offered = _offered_next(host, arguments)
    for setter in setters_that_run(host, audit):
        if setter["clocksource"] is None or setter["clocksource"] in offered:
            return NextSource(setter["clocksource"], f"Line {setter['line']} of {setter['path']} sets it.")
    if by_unit == "auto" and offered == host.offered:
        return NextSource(source_at_boot(host, asked), "The image's rule picks it, or yields to the command line.")
    if by_unit in offered:
        return NextSource(by_unit, "fleetclock's unit sets it.")
    if asked in offered:
        return NextSource(asked, f"The next boot's command line has clocksource={asked}.")
    cause = "Nothing asks for a source at boot, so the kernel takes its best."
    if offered != host.offered:
        cause += " The next boot's command line changes which sources it has."
    return NextSource(next(iter(offered), None), cause)


def _offered_next(host: Situation, arguments: list[str]) -> list[str]:
    """The sources on offer after a boot. A TSC lost to a fault stays lost, unless it is still in use."""
    off = {
        "tsc": any(word in DISABLE_TSC for word in arguments),
        "kvm-clock": "no-kvmclock" in arguments,
        "hpet": "nohpet" in arguments or "hpet=disable" in arguments,
    }
    offered = [name for name in host.offered if not off.get(name)]
    if (host.tsc_lost == "argument" or (host.tsc_lost and host.current == "tsc")) and not off["tsc"]:
        place = next((index for index, name in enumerate(offered) if name in SLOW), len(offered))
        if host.is_invariant:
            place = 0
        offered.insert(place, "tsc")
    return offered
