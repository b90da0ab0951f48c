"""The fleet at a glance: each instance type on each of its sources."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from ...module_utils.records.host import type_of
from .fleet import Fleet, Host
from .triage import LISTS

HEALTHY = "healthy"


class Bar(NamedTuple):
    instance_type: str
    clocksource: str
    hosts: int
    # How many are on each list, or on none.
    needs: dict[str, int]
    cost: float | None
    weak: bool
    path: str | None

    @property
    def troubled(self) -> int:
        return self.hosts - self.needs.get(HEALTHY, 0) - self.needs.get("optional", 0)


def bars(fleet: Fleet) -> list[Bar]:
    """Those with the most hosts in trouble first."""
    alike: dict[tuple[str, str], list[Host]] = defaultdict(list)
    for host in fleet.hosts:
        if host.clocksource:
            alike[type_of(host.facts) or host.facts.get("platform") or "unknown", host.clocksource].append(host)
    found = (_bar(*kind, hosts) for kind, hosts in sorted(alike.items()))
    return sorted(found, key=lambda bar: (-bar.troubled, -bar.hosts))


def _bar(instance_type: str, clocksource: str, hosts: list[Host]) -> Bar:
    counts = Counter(host.todo or HEALTHY for host in hosts)
    calls = [host.headline for host in hosts if host.headline]
    paths = {host.path for host in hosts} - {None}
    return Bar(
        instance_type,
        clocksource,
        len(hosts),
        {name: counts[name] for name in (*LISTS, HEALTHY) if counts[name]},
        median(call["ns_per_call"]["median"] for call in calls) if calls else None,
        2 * sum(bool(call.get("weak")) for call in calls) > len(calls),
        "mixed" if len(paths) > 1 else next(iter(paths), None),
    )
