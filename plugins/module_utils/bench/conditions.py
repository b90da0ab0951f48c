"""What else was going on while a program measured, and whether that weakens its figures."""

from __future__ import annotations

import resource

from ..facts.cpu import cpu_seconds
from ..kernel.sysfs import Sysfs
from ..records.measurement import Conditions
from ..system.tree import Tree

# Shares of all CPUs' time. Medians of short batches shrug off less than this.
STEAL_LIMIT = 0.05
BUSY_LIMIT = 0.25


class Watch:
    """Starts watching when it is made."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._cpu = cpu_seconds(tree)
        self._own = _own_cpu_seconds()
        self.clocksource = Sysfs(tree.root).seen().current

    def conditions(self) -> Conditions:
        cpu = cpu_seconds(self._tree)
        total = cpu.total - self._cpu.total
        others = cpu.busy - self._cpu.busy - (_own_cpu_seconds() - self._own)
        return {
            "clocksource": self.clocksource,
            "clocksource_after": Sysfs(self._tree.root).seen().current,
            "steal_share": round((cpu.steal - self._cpu.steal) / total, 4) if total > 0 else None,
            "busy_share": round(max(others, 0) / total, 4) if total > 0 else None,
        }


def weaknesses(conditions: Conditions, *, emulated: bool) -> list[str]:
    quota = conditions.get("quota_cpus")
    holds = {
        "steal": (conditions["steal_share"] or 0) > STEAL_LIMIT,
        "busy": (conditions["busy_share"] or 0) > BUSY_LIMIT,
        "quota": bool(quota and quota < conditions["allowed_cpus"]),
        "emulated": emulated,
        "clocksource-changed": conditions["clocksource"] != conditions["clocksource_after"],
    }
    return [word for word, held in holds.items() if held]


def _own_cpu_seconds() -> float:
    usages = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
