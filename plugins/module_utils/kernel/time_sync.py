"""Whether anything keeps the clock in step, and how well."""

from __future__ import annotations

import re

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


def time_sync(tree: Tree) -> TimeSync:
    """`synchronised` is None where a daemon runs but does not say."""
    running = set(tree.texts("/proc/[0-9]*/comm"))
    daemon = next((name for comm, name in _DAEMONS.items() if comm in running), None)
    # With hidepid, other users' processes are not listed.
    if daemon == "chronyd" or (daemon is None and tree.exists("/run/chrony")):
        by_chrony = _ask_chrony()
        if by_chrony:
            return by_chrony
    offset = ntp.kernel_offset()
    # These two set the kernel's flag whenever they are in step. Others do so only if configured to.
    telling = daemon in (None, "systemd-timesyncd") or (daemon == "ntpd" and not _ntpd_only_slews(tree))
    return {"daemon": daemon, "synchronised": offset is not None or (False if telling else None)}


def _ntpd_only_slews(tree: Tree) -> bool:
    """With -x, as some databases demand, ntpd leaves the kernel's discipline and its flag alone."""
    commands = (text.split("\0") for text in tree.texts("/proc/[0-9]*/cmdline"))
    return any(_SLEW.fullmatch(word) for words in commands if words[0].endswith("ntpd") for word in words)


def _ask_chrony() -> TimeSync | None:
    tracking = parse_tracking(_chronyc("tracking"))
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
        sync["has_sources"] = set(_chronyc("activity").strip().split(",")) != {"0"}
    return sync


def _chronyc(report: str) -> str:
    try:
        return chronyc(report, seconds=5)
    except FleetclockError:
        return ""
