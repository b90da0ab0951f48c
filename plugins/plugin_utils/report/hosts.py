"""The fleet table, and each host's detail."""

from __future__ import annotations

from .fleet import Context, Fleet

# These keep a page for thousands of hosts small. Hosts come worst first, and results.csv has every figure.
HOSTS_IN_FULL = 100
HOSTS_IN_BRIEF = 1000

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
    return {"with_detail": HOSTS_IN_BRIEF} if fleet.hosts else None


def detail_section(fleet: Fleet) -> Context | None:
    return {"in_full": HOSTS_IN_FULL, "in_brief": HOSTS_IN_BRIEF, "labels": _FACTS} if fleet.hosts else None
