"""Whether anything keeps the clock in step, and how well."""

from __future__ import annotations

import math
import re
from typing import Any

from ..errors import FleetclockError
from ..facts.tree import Tree
from ..process import run_program
from ..switching import ntp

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


def time_sync(tree: Tree) -> dict[str, Any]:
    """`synchronised` is None where a daemon runs but does not say."""
    running = set(tree.texts("/proc/[0-9]*/comm"))
    daemon = next((name for comm, name in _DAEMONS.items() if comm in running), None)
    # With hidepid, other users' processes are not listed.
    if daemon == "chronyd" or (daemon is None and tree.exists("/run/chrony")):
        tracking = _ask_chrony()
        if tracking:
            return {"daemon": "chronyd", **tracking}
    offset = ntp.kernel_offset()
    # These two set the kernel's flag whenever they are in step. Others do so only if configured to.
    telling = daemon in (None, "systemd-timesyncd") or (daemon == "ntpd" and not _ntpd_only_slews(tree))
    return {"daemon": daemon, "synchronised": offset is not None or (False if telling else None)}


def parse_tracking(text: str) -> dict[str, Any] | None:
    """The output of `chronyc -c tracking`. Both figures are positive for a clock that is ahead or fast."""
    fields = text.strip().split(",")
    try:
        correction, frequency = float(fields[4]), float(fields[7])
    except (IndexError, ValueError):
        return None
    if not math.isfinite(correction + frequency):
        return None
    return {
        "synchronised": fields[-1] != "Not synchronised",
        "offset_seconds": 0 - correction,
        "frequency_ppm": frequency,
    }


def _ntpd_only_slews(tree: Tree) -> bool:
    """With -x, as some databases demand, ntpd leaves the kernel's discipline and its flag alone."""
    commands = (text.split("\0") for text in tree.texts("/proc/[0-9]*/cmdline"))
    return any(_SLEW.fullmatch(word) for words in commands if words[0].endswith("ntpd") for word in words)


def _ask_chrony() -> dict[str, Any] | None:
    tracking = parse_tracking(_chronyc("tracking"))
    if tracking and not tracking["synchronised"]:
        # It counts sources in every state, those whose name has not resolved included.
        tracking["has_sources"] = set(_chronyc("activity").strip().split(",")) != {"0"}
    return tracking


def _chronyc(report: str) -> str:
    try:
        return run_program(["chronyc", "-n", "-c", report], seconds=5)
    except FleetclockError:
        return ""
