"""Rules about a profiled workload."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.records.host_file import HostFile
from ...runs.host_file import current_clocksource
from ...workloads.estimate import share_of
from ..finding import Finding, rule

HEAVY_SHARE = 0.05


@rule(
    {
        "clock-heavy": "A profile shows at least 5% of the workload's CPU going to reading the time. Run `compare`.",
    }
)
def clock_heavy(record: HostFile) -> Iterator[Finding]:
    profile = record.get("profile", {})
    share, at_least = share_of(record), profile.get("ci_low")
    if share is not None and at_least is not None and at_least >= HEAVY_SHARE:
        yield Finding(
            "clock-heavy",
            "warning",
            f"Reading the time takes {share:.0%} of the CPU of {profile.get('target')}.",
            f"{profile.get('samples')} samples on {current_clocksource(record)} put it at {at_least:.1%} or more.",
            "Run compare to see what another source would give back. On the best source, have the top callers read "
            "the time less often, or read a coarse or cached clock.",
        )
