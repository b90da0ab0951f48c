"""The fleet table, and each host's detail."""

from __future__ import annotations

from .fleet import HOSTS_IN_BRIEF, HOSTS_IN_FULL, Context, Fleet

# A browser takes seconds to lay out thousands of rows, so the table shows more only when asked.
ROWS_AT_ONCE = 300
# In a larger fleet, the hosts that need nothing are hidden at first.
_FEW = 20

_FACTS = {
    "platform": "Platform",
    "instance_type": "Instance type",
    "instance_id": "Instance id",
    "image": "Image",
    "os": "System",
    "kernel": "Kernel",
    "libc": "C library",
    "jvm": "JVM",
    "arch": "Architecture",
    "cpu_model": "CPU",
    "cpus": "CPUs",
    "cpu_flags": "Counter flags",
    "governor": "Governor",
    "cmdline": "Command line",
}


def table_section(fleet: Fleet) -> Context | None:
    hosts = fleet.hosts
    if not hosts:
        return None
    return {
        "at_once": ROWS_AT_ONCE,
        "flagged_only": len(hosts) > _FEW and hosts[0].level != "ok",
        "has_image": any(host.facts.get("image") for host in hosts),
        "has_cost": any(host.cost is not None for host in hosts),
        "has_java": any(host.java_cost is not None for host in hosts),
        "has_path": any(host.path for host in hosts),
    }


def detail_section(fleet: Fleet) -> Context | None:
    return {"in_full": HOSTS_IN_FULL, "in_brief": HOSTS_IN_BRIEF, "labels": _FACTS} if fleet.hosts else None
