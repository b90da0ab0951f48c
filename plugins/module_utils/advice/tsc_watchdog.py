"""Whether the kernel checks the TSC against another clock. It does not say, so this follows arch/x86/kernel/tsc.c."""

from __future__ import annotations

import re
from typing import Sequence

from ..records.host import HostFacts
from .platforms import INVARIANT

_EXEMPT_FLAGS = (*INVARIANT, "tsc_adjust")
# Linux has counted two memory nodes, then four, then four sockets. Vendors backport each, so any may apply.
_EXEMPT_UP_TO = 4
# In Linux 6, tsc=watchdog makes the TSC the watchdog of other clocks, and does not put it under one.
_CAN_BE_FORCED_FROM = (7, 2)


def why_unwatched(host: HostFacts, flags: Sequence[str], arguments: Sequence[str]) -> str | None:
    """None where the watchdog is on, as far as the host's facts show."""
    last_word = [word for word in arguments if word in ("tsc=watchdog", "tsc=nowatchdog")][-1:]
    if last_word == ["tsc=watchdog"] and _version(host.get("kernel")) >= _CAN_BE_FORCED_FROM:
        return None
    for word in ("tsc=nowatchdog", "tsc=reliable"):
        if word in arguments:
            return f"{word} is on the command line"
    if "tsc_reliable" in flags:
        return "The CPU flag tsc_reliable turns the TSC's watchdog off"
    sizes = [size for size in (host.get("sockets"), host.get("memory_nodes")) if isinstance(size, int)]
    if all(flag in flags for flag in _EXEMPT_FLAGS) and min(sizes, default=1) <= _EXEMPT_UP_TO:
        return "Current kernels turn the TSC's watchdog off for a CPU with constant_tsc, nonstop_tsc and tsc_adjust"
    return None


def _version(release: object) -> tuple[int, int]:
    match = re.match(r"(\d{1,4})\.(\d{1,4})", str(release))
    return (int(match[1]), int(match[2])) if match else (0, 0)
