"""What a switch of clocksource would give back, and what one did. docs/method/profiling.md has the reasoning."""

from __future__ import annotations

from typing import Mapping

from ...module_utils.advice.advise import safe_sources
from ...module_utils.advice.situation import situation_of
from ...module_utils.kernel.sources import TICKING
from ...module_utils.records.host import offered_by
from ...module_utils.records.host_file import HostFile
from ...module_utils.records.measurement import Measurement
from ...module_utils.records.profile import Estimate, Profile
from ..runs.host_file import current_clocksource
from ..runs.measurement import headline, single

# Sources are measured one after the other, so a smaller difference may be only noise.
_CHEAPER_BY = 1.1


def share_of(record: HostFile) -> float | None:
    return record.get("profile", {}).get("clock_cpu_share")


def weaknesses_of(record: HostFile) -> list[str]:
    """What makes a host's profile or census weak. An emulator's costs say nothing about hardware."""
    has_figures = share_of(record) is not None or "census" in record
    return ["emulated"] if has_figures and record["host"].get("emulated") else []


def estimate(profiled: HostFile, compared: HostFile, source: str | None = None) -> Estimate | None:
    """Estimates a switch to `source`, or else to the best that was compared. None if the comparison cannot tell."""
    profile, current = profiled.get("profile", {}), current_clocksource(profiled)
    share, cores = share_of(profiled), profile.get("cores")
    calls = _calls_by_source(compared, current, java=bool(profile.get("jvm")))
    if share is None or cores is None or current not in calls or len(calls) < 2:
        return None
    costs = {name: float(row["ns_per_call"]["median"]) for name, row in calls.items()}
    safe = safe_sources(situation_of(compared))
    offered = offered_by(profiled["host"])
    source = source or _best(current, {name: costs[name] for name in costs if name in (current, *offered)}, safe)
    if source not in calls:
        return None
    affected = _affected_share(profile, share, calls[current].get("path"))
    saved = affected * (1 - costs[source] / costs[current])
    return {
        "compare_run": compared["run"]["id"],
        "clocksource": source,
        "safe": source in (current, *safe),
        "cost_now_ns": costs[current],
        "cost_then_ns": costs[source],
        "calls_per_second": round(affected * cores * 1e9 / costs[current], 1),
        "cores_regained": round(saved * cores, 4),
        # The same work then takes less CPU in all.
        "clock_cpu_share": round((share - saved) / (1 - saved), 5),
        "weak": sorted({*weaknesses_of(profiled), *calls[current].get("weak", []), *calls[source].get("weak", [])}),
    }


def measured_gain(before: HostFile, after: HostFile) -> float | None:
    """Cores given back for the work done before. CPU outside the clock is the yardstick, as the load may differ."""
    earlier, later, cores = share_of(before), share_of(after), before.get("profile", {}).get("cores")
    if earlier is None or later is None or cores is None or later >= 1:
        return None
    return round(cores * (earlier - (1 - earlier) * later / (1 - later)), 4)


def _calls_by_source(compared: HostFile, current: str | None, *, java: bool) -> dict[str, Measurement]:
    """One call, as measured on each source."""
    java_call = single(compared, "java", "current_time_millis", current) if java else None
    call = java_call or headline(compared, current)
    if not call:
        return {}
    sources = {str(row.get("clocksource")) for row in compared["measurements"]}
    rows = {name: single(compared, call["language"], call["benchmark"], name) for name in sorted(sources)}
    return {name: row for name, row in rows.items() if row and row["ns_per_call"]["median"] > 0}


def _best(current: str, costs: Mapping[str, float], safe: tuple[str, ...]) -> str:
    # jiffies is cheap because it does not read a clock at all.
    cheaper = [name for name in costs if costs[name] * _CHEAPER_BY < costs[current] and name not in TICKING]
    return min([name for name in cheaper if name in safe] or cheaper, key=costs.__getitem__, default=current)


def _affected_share(profile: Profile, share: float, path: str | None) -> float:
    """The share of CPU that a switch affects: not CPU-time clocks, nor system calls made although the vDSO works."""
    untouched = ("cpu_time", "syscall") if path == "vdso" else ("cpu_time",)
    return max(share - sum(profile.get("parts", {}).get(name) or 0 for name in untouched), 0)
