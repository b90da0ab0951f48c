"""What chrony and the kernel's log add to the C program's `counter` section."""

from __future__ import annotations

import re

from ..facts.bench_output import Output
from ..kernel import log
from ..kernel.sysfs import Sysfs
from ..kernel.time_sync import time_sync
from ..records.audit import TimeSync
from ..records.measurement import CounterHealth
from ..system.tree import Tree

_HPET = re.compile(r"hpet0: \d+ comparators, \d+-bit (\d+\.\d+) MHz counter")
_NO_HPET_LINE = "the kernel's log is closed to this user, or no longer holds the line from boot"


def with_counter_context(sections: Output, tree: Tree) -> Output:
    counter = sections.get("counter")
    if counter:
        counter.update(ntp_figures(counter, time_sync(tree, lambda: None)))
        hpet_hz = hpet_frequency(tree)
        if hpet_hz:
            counter["hpet_hz"] = hpet_hz
        elif "hpet" in Sysfs(tree.root, tree.machine).seen().offered:
            sections["skipped"].append({"what": "HPET frequency", "reason": _NO_HPET_LINE})
    return sections


def ntp_figures(counter: CounterHealth, sync: TimeSync) -> CounterHealth:
    """chrony knows how fast the kernel's unadjusted clock is, and the counter was timed by that clock."""
    if not sync.get("synchronised") or sync.get("frequency_ppm") is None:
        return {}
    figures: CounterHealth = {"kernel_ntp_ppm": sync["frequency_ppm"]}
    if "drift_ppm" in counter:
        ratio = (1 + counter["drift_ppm"] / 1e6) * (1 + sync["frequency_ppm"] / 1e6)
        figures["ntp_drift_ppm"] = round((ratio - 1) * 1e6, 3)
    return figures


def hpet_frequency(tree: Tree) -> float | None:
    """From the log, because opening /dev/hpet claims one of its timers."""
    match = next(filter(None, map(_HPET.match, log.messages(tree) or [])), None)
    return float(round(float(match[1]) * 1e6)) if match else None
