"""Turns what a census heard into the host file's rows, one for each service."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from statistics import stdev
from typing import Iterable, NamedTuple, Sequence

from ...module_utils.advice.situation import situation_of
from ...module_utils.records.census import CensusSummary, Service, Waste
from ...module_utils.records.host_file import Sections
from ..bench.census import Caller, Heard
from .causes import Cause, Ground, cause_of, cost_ns, saving_ns
from .services import OTHERS, service_of

# The smallest beyond this number are told as one.
MAX_SERVICES = 30
_MAX_NAMES, _MAX_RUNNING = 10, 300
# Student's t for the usual ten batches.
_T_95 = 2.26


class _Calls(NamedTuple):
    """Those of one caller, with their rate and their cost."""

    caller: Caller
    cause: Cause
    per_second: float
    cores: float
    cores_regained: float


def census_sections(heard: Heard, host: Sections) -> Sections:
    """`host` has the facts of the host that was heard, and its audit or its measurements."""
    ground, seconds = _ground(host), sum(heard["batch_seconds"])
    by_service: dict[str, list[_Calls]] = defaultdict(list)
    for caller in heard["callers"]:
        cause, rate = cause_of(caller, ground), sum(caller["calls"]) / seconds
        cores = rate * cost_ns(caller["clock"], heard) / 1e9
        regained = rate * saving_ns(caller, cause, ground, heard) / 1e9
        if rate > 0:
            name = service_of(caller["cgroup"], caller["program"], heard["pods"])
            by_service[name].append(_Calls(caller, cause, rate, cores, regained))

    ranked = sorted(by_service.items(), key=lambda item: -sum(one.cores for one in item[1]))
    if len(ranked) > MAX_SERVICES:
        rest = [one for _name, calls in ranked[MAX_SERVICES:] for one in calls]
        ranked[MAX_SERVICES:] = [(OTHERS, rest)]
    return {"census": [_service(name, calls, heard) for name, calls in ranked], "census_summary": _summary(heard)}


def _ground(host: Sections) -> Ground:
    situation, facts = situation_of(host), host["host"]
    version = tuple(map(int, re.findall(r"\d{1,4}", facts.get("kernel", ""))[:2]))
    is_old_x86 = facts.get("arch") == "x86_64" and (0,) < version < (5, 3)
    return Ground(situation.path, situation.lacks_vdso, lacks_late_clocks=is_old_x86)


def _service(name: str, calls: list[_Calls], heard: Heard) -> Service:
    by_cause: dict[str, list[_Calls]] = defaultdict(list)
    for one in calls:
        by_cause[one.cause.name].append(one)
    parts = sorted(map(_waste, by_cause.values()), key=lambda part: -part["cores"])
    whole = _waste(calls)
    return {
        "service": name,
        "programs": _dearest_first((one.caller["program"], one.cores) for one in calls),
        **parts[0],
        "clocks": whole["clocks"],
        "calls_per_second": whole["calls_per_second"],
        "cores": whole["cores"],
        "margin": _margin(calls, heard["batch_seconds"]),
        "cores_regained": round(sum(one.cores_regained for one in calls), 6),
        "parts": parts,
    }


def _waste(calls: list[_Calls]) -> Waste:
    """Sums calls, and gives them the cause of the dearest."""
    cause = max(calls, key=lambda one: one.cores).cause
    return {
        "cause": cause.name,
        "file": cause.file,
        "remedy": cause.remedy,
        "clocks": _dearest_first((one.caller["clock"], one.cores) for one in calls),
        "calls_per_second": round(sum(one.per_second for one in calls), 1),
        "cores": round(sum(one.cores for one in calls), 6),
    }


def _dearest_first(costs: Iterable[tuple[str | None, float]]) -> list[str]:
    totals: dict[str, float] = defaultdict(float)
    for name, cores in costs:
        if name:
            totals[name] += cores
    return [name for name, _cores in Counter(totals).most_common(_MAX_NAMES)]


def _margin(calls: list[_Calls], batch_seconds: Sequence[float]) -> float:
    """How far the rate may be out, by how much the batches differ. That covers both bursts and the luck of samples."""
    counts = map(sum, zip(*(one.caller["calls"] for one in calls)))
    rates = [count / seconds for count, seconds in zip(counts, batch_seconds) if seconds]
    if len(rates) < 2:
        return 1
    error = stdev(rates) / len(rates) ** 0.5
    return round(min(1, _T_95 * error / sum(one.per_second for one in calls)), 3)


def _summary(heard: Heard) -> CensusSummary:
    seconds, running = sum(heard["batch_seconds"]), heard["running"]
    services = {service_of(one["cgroup"], one["program"], heard["pods"]) for one in running}
    return {
        "seconds": round(seconds, 1),
        "listened_share": round(min(1, heard["listened_seconds"] / seconds), 2),
        "cost_ns": heard["precise_ns"],
        "fast_ns": heard["fast_ns"],
        "running": sorted(services)[:_MAX_RUNNING],
        "unseen": sorted({str(one["program"]) for one in running if one["is_32_bit"]})[:_MAX_NAMES],
    }
