"""Whether anything keeps the host's clock in step, and how far it is from NTP's time."""

from __future__ import annotations

import ctypes
import math
import re
from typing import NamedTuple

from ..errors import FleetclockError
from ..records.audit import TimeSync
from ..system.process import ProgramFailed, run_program
from ..system.tree import Tree

_CHRONYC = ("chronyc", "-n", "-c")
_SECONDS = 60
_STA_UNSYNC, _STA_NANO = 0x40, 0x2000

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


class Tracking(NamedTuple):
    """What chrony knows of the clock. Each figure is positive for a clock that is ahead or fast."""

    synchronised: bool
    # What chrony has still to correct, and what it measured last.
    offset_seconds: float
    last_offset_seconds: float
    frequency_ppm: float


def parse_tracking(text: str) -> Tracking | None:
    fields = text.strip().split(",")
    try:
        correction, last_offset, frequency = (float(fields[column]) for column in (4, 5, 7))
    except (IndexError, ValueError):
        return None
    if not math.isfinite(correction + last_offset + frequency):
        return None
    return Tracking(fields[-1] != "Not synchronised", 0 - correction, last_offset, frequency)


class KernelNtp(NamedTuple):
    """What a time daemon has told the kernel. The correction is positive where it speeds the clock up."""

    in_step: bool
    correction_ppm: float


class _Timex(ctypes.Structure):
    _fields_ = (
        ("modes", ctypes.c_uint),
        ("offset", ctypes.c_long),
        ("freq", ctypes.c_long),
        ("errors", ctypes.c_long * 2),
        ("status", ctypes.c_int),
        ("constant_to_time", ctypes.c_long * 5),
        ("tick", ctypes.c_long),
        ("rest", ctypes.c_long * 32),
    )


def offset_seconds() -> float | None:
    """The clock's offset from NTP, or None where nothing keeps it in step. Raises if chronyc is too slow."""
    try:
        tracking = run_program([*_CHRONYC, "tracking"], seconds=_SECONDS)
    except ProgramFailed:
        return kernel_offset()
    return chrony_offset(tracking)


def chrony_offset(text: str) -> float | None:
    tracking = parse_tracking(text)
    if not (tracking and tracking.synchronised):
        return None
    return max(tracking.offset_seconds, tracking.last_offset_seconds, key=abs)


def _adjtimex() -> _Timex | None:
    # With no mode bits set, it only reads.
    state = _Timex()
    return None if ctypes.CDLL(None).adjtimex(ctypes.byref(state)) < 0 else state


def kernel_offset() -> float | None:
    """The offset that ntpd or systemd-timesyncd gave the kernel."""
    state = _adjtimex()
    if state is None or state.status & _STA_UNSYNC:
        return None
    per_second = 1e9 if state.status & _STA_NANO else 1e6
    return float(state.offset / per_second)


def own_kernel_ntp() -> KernelNtp | None:
    state = _adjtimex()
    if state is None:
        return None
    # `freq` stops at 500 ppm. Some daemons put the rest into `tick`, the microseconds in a hundredth of a second.
    correction = state.freq / 65536 + (state.tick - 10000) * 100
    return KernelNtp(not state.status & _STA_UNSYNC, round(correction, 3))


def time_sync(tree: Tree, kernel: KernelNtp | None) -> TimeSync:
    """Finds the time daemon and its state. `synchronised` is None where neither it nor the kernel can tell."""
    running = tree.first_lines("/proc/[0-9]*/comm")
    names = set(running.values())
    daemon = next((name for comm, name in _DAEMONS.items() if comm in names), None)
    # With hidepid, other users' processes are not listed.
    if daemon == "chronyd" or (daemon is None and tree.exists("/run/chrony")):
        by_chrony = _ask_chrony(tree)
        if by_chrony:
            return by_chrony
    in_step = kernel.in_step if kernel else None
    # These two set the kernel's flag whenever they are in step. Others do so only if configured to.
    telling = daemon in (None, "systemd-timesyncd") or (daemon == "ntpd" and not _ntpd_only_slews(tree, running))
    if not (in_step or telling):
        in_step = None
    sync = TimeSync(daemon=daemon, synchronised=in_step)
    # A correction of exactly 0 is one that nobody has made.
    if kernel and kernel.correction_ppm:
        sync["frequency_ppm"] = -kernel.correction_ppm
    return sync


def _ntpd_only_slews(tree: Tree, running: dict[str, str]) -> bool:
    """Whether ntpd runs with -x, as some databases demand. It then leaves the kernel's flag alone."""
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
        return tree.machine.run([*_CHRONYC, report], seconds=5)
    except FleetclockError:
        return ""
