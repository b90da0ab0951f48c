"""Rules about a profiled workload."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.advise import advise
from ....module_utils.advice.situation import situation_of
from ....module_utils.records.host_file import HostFile
from ...workloads.estimate import share_of
from ..finding import Finding, rule
from .source import next_step

HEAVY_SHARE = 0.05


@rule(
    {
        "clock-heavy": "A profile shows at least 5% of the workload's CPU going to reading the time. It is information "
        "where a switch to the advised source has already cut that share.",
    }
)
def clock_heavy(record: HostFile) -> Iterator[Finding]:
    profile, host = record.get("profile", {}), situation_of(record)
    share, at_least = share_of(record), profile.get("ci_low")
    if share is None or at_least is None or at_least < HEAVY_SHARE:
        return
    before, on_advised = profile.get("before", {}), advise(host).action == "keep"
    mended = on_advised and before.get("clocksource") != host.current and (before.get("clock_cpu_share") or 0) > share
    yield Finding(
        "clock-heavy",
        "info" if mended else "warning",
        f"Reading the time takes {share:.0%} of the CPU of {profile.get('target')}.",
        f"{profile.get('samples')} samples on {host.current} put it at {at_least:.1%} or more.",
        f"{host.current} is the advised source. To save more, have the top callers read the time less often, or read "
        "a coarse or cached clock."
        if on_advised
        else next_step(host),
    )
