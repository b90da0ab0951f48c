"""The processor, and how its time is being spent."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..records.host import HostFacts
from ..system.tree import Tree

_CPUS = "/sys/devices/system/cpu"
# USER_HZ, whatever the kernel's own tick.
_HERTZ = 100
_RANGE = re.compile(r"(\d+)(?:-(\d+))?")
_ARM_PARTS = {
    ("0x41", "0xd08"): "Cortex-A72",
    ("0x41", "0xd0c"): "Neoverse-N1",
    ("0x41", "0xd40"): "Neoverse-V1",
    ("0x41", "0xd49"): "Neoverse-N2",
    ("0x41", "0xd4f"): "Neoverse-V2",
}


class CpuSeconds(NamedTuple):
    """Summed over all CPUs since boot."""

    total: float
    busy: float
    steal: float


def cpu_facts(tree: Tree) -> HostFacts:
    lines = [line.partition(":") for line in tree.text("/proc/cpuinfo").splitlines()]
    fields = {name.strip(): value.strip() for name, _colon, value in reversed(lines)}
    flags = (fields.get("flags") or fields.get("Features") or "").split()
    seconds = cpu_seconds(tree.text("/proc/stat"))
    return {
        "cpu_model": _model(fields),
        "cpu_flags": sorted(flag for flag in flags if "tsc" in flag or flag in ("hypervisor", "ecv")),
        "cpus": sum(name.strip() == "processor" for name, _colon, _value in lines)
        or len(tree.glob(f"{_CPUS}/cpu[0-9]*"))
        or None,
        "sockets": len(set(tree.first_lines(f"{_CPUS}/cpu[0-9]*/topology/physical_package_id").values())) or None,
        "memory_nodes": _count(tree.text("/sys/devices/system/node/online")) or None,
        "governor": ", ".join(sorted(set(tree.first_lines(f"{_CPUS}/cpu[0-9]*/cpufreq/scaling_governor").values())))
        or None,
        "steal_share": round(seconds.steal / seconds.total, 5) if seconds.total else None,
    }


def cpu_seconds(proc_stat: str) -> CpuSeconds:
    # Guest time, in later columns, is already counted as user time.
    ticks = [int(column) for column in proc_stat.split(maxsplit=9)[1:9] if column.isdecimal()]
    if len(ticks) < 8:
        return CpuSeconds(0, 0, 0)
    user, nice, system, _idle, _iowait, irq, softirq, steal = ticks
    return CpuSeconds(sum(ticks) / _HERTZ, (user + nice + system + irq + softirq) / _HERTZ, steal / _HERTZ)


def _count(ranges: str) -> int:
    """Of a list such as `0-3,8`."""
    return sum(int(last or first) - int(first) + 1 for first, last in _RANGE.findall(ranges))


def _model(fields: dict[str, str]) -> str | None:
    if "CPU part" in fields:
        implementer, part = fields.get("CPU implementer", "?"), fields["CPU part"]
        return _ARM_PARTS.get((implementer, part), f"implementer {implementer} part {part}")
    return " ".join(fields.get("model name", "").split()) or None
