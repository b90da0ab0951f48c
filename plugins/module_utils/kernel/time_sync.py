"""Whether anything keeps the clock in step, and how well."""

from __future__ import annotations

import re
from typing import Callable

from ..errors import FleetclockError
from ..records.audit import TimeSync
from ..system.tree import Tree
from . import ntp
from .chrony import chronyc, parse_tracking

# As /proc shows them, cut to 15 characters.
_DAEMONS = {
    "chronyd": "chronyd",
    "ntpd": "ntpd",
    "systemd-timesyn": "systemd-timesyncd",
    "ntp-daemon": "ntpd-rs",
    "phc2sys": "phc2sys",
    "ptpd": "ptpd",
    "ptpd2": "ptpd",
    "sfptpd": "sfptpd",
}
_SLEW = re.compile(r"--slew|-[a-zA-Z]*x[a-zA-Z]*")


def own_kernel_is_in_step() -> bool | None:
    return ntp.kernel_offset() is not None


def time_sync(tree: Tree, kernel_is_in_step: Callable[[], bool | None] = own_kernel_is_in_step) -> TimeSync:
    """`synchronised` is None where a daemon runs but does not say, or where the kernel's flag cannot be read."""
    running = tree.first_lines("/proc/[0-9]*/comm")
    names = set(running.values())
    daemon = next((name for comm, name in _DAEMONS.items() if comm in names), None)
    # With hidepid, other users' processes are not listed.
    if daemon == "chronyd" or (daemon is None and tree.exists("/run/chrony")):
        by_chrony = _ask_chrony(tree)
        if by_chrony:
            return by_chrony
    in_step = kernel_is_in_step()
    # These two set the kernel's flag whenever they are in step. Others do so only if configured to.
    telling = daemon in (None, "systemd-timesyncd") or (daemon == "ntpd" and not _ntpd_only_slews(tree, running))
    return {"daemon": daemon, "synchronised": in_step if in_step or telling else None}


def _ntpd_only_slews(tree: Tree, running: dict[str, str]) -> bool:
    """With -x, as some databases demand, ntpd leaves the kernel's discipline and its flag alone."""
    commands = (tree.text(path.replace("/comm", "/cmdline")) for path, name in running.items() if name == "ntpd")
    return any(_SLEW.fullmatch(word) for command in commands for word in command.split("\0"))


def _ask_chrony(tree: Tree) -> TimeSync | None:
    tracking = parse_tracking(_chronyc(tree, "tracking"))
    if tracking is None:
        return None
    sync = TimeSync(
        daemon="chronyd",
        synchronised=tracking.synchronised,
        offset_seconds=tracking.offset_seconds,
        frequency_ppm=tracking.frequency_ppm,
    )
    if not tracking.synchronised:
        # It counts sources in every state, those whose name has not resolved included.
        sync["has_sources"] = set(_chronyc(tree, "activity").strip().split(",")) != {"0"}
    return sync


def _chronyc(tree: Tree, report: str) -> str:
    try:
        return chronyc(report, seconds=5, machine=tree.machine)
    except FleetclockError:
        return ""
