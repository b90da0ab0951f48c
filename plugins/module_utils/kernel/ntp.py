"""How far the host's clock is from NTP's time, as its own daemon last saw it."""

from __future__ import annotations

import ctypes

from ..system.process import ProgramFailed
from .chrony import chronyc, parse_tracking

_SECONDS = 60
_STA_UNSYNC, _STA_NANO = 0x40, 0x2000


class _Timex(ctypes.Structure):
    _fields_ = (
        ("modes", ctypes.c_uint),
        ("offset", ctypes.c_long),
        ("frequency_and_errors", ctypes.c_long * 3),
        ("status", ctypes.c_int),
        ("rest", ctypes.c_long * 32),
    )


def offset_seconds() -> float | None:
    """None where nothing keeps the clock in step. A chronyc that is too slow to answer says nothing of that."""
    try:
        tracking = chronyc("tracking", seconds=_SECONDS)
    except ProgramFailed:
        return kernel_offset()
    return chrony_offset(tracking)


def chrony_offset(text: str) -> float | None:
    tracking = parse_tracking(text)
    if not (tracking and tracking.synchronised):
        return None
    return max(tracking.offset_seconds, tracking.last_offset_seconds, key=abs)


def kernel_offset() -> float | None:
    """ntpd and systemd-timesyncd hand their offset to the kernel. With no mode bits set, adjtimex only reads."""
    state = _Timex()
    if ctypes.CDLL(None).adjtimex(ctypes.byref(state)) < 0 or state.status & _STA_UNSYNC:
        return None
    return float(state.offset / (1e9 if state.status & _STA_NANO else 1e6))
