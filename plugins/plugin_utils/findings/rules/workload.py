"""Rules about a profiled workload."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.situation import part
from ...runs.host_file import HostFile, current_clocksource
from ...workloads.estimate import figure, share_of
from ..finding import Finding

HEAVY_SHARE = 0.05


def clock_heavy(record: HostFile) -> Iterator[Finding]:
    profile = part(record, "profile")
    share, at_least = share_of(record), figure(profile, "ci_low")
    if share is not None and at_least is not None and at_least >= HEAVY_SHARE:
        yield Finding(
            "clock-heavy",
            "warning",
            f"Reading the time takes {share:.0%} of the CPU of {profile.get('target')}.",
            f"{profile.get('samples')} samples on {current_clocksource(record)} put it at {at_least:.1%} or more.",
            "Run compare to see what another source would give back. On the best source, have the top callers read "
            "the time less often, or read a coarse or cached clock.",
        )
