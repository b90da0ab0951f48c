"""What a host's census says that a fix would give back, and what a tune did give back."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterable, NamedTuple, Sequence

from ...module_utils.advice.advise import Advice
from ...module_utils.errors import FleetclockError
from ...module_utils.kernel.sources import SLOW
from ...module_utils.records.census import SOURCE, Service
from ...module_utils.records.host_file import HostFile
from ..runs.host_file import current_clocksource, place_in_time
from ..runs.run_folder import RunFolder, run_sections

# A service that spends this much of a core on time system calls is a finding.
WASTEFUL_CORES = 0.01
CENSUS_KINDS = ("audit", "benchmark")
# A call is priced in a tight loop, which is cheaper than in a service. No number of hosts averages that out.
_PRICE_MARGIN = 1 / 3
# An older census says little of today's load.
_MAX_AGE_DAYS, _MAX_RUNS = 30, 40


class Cores(NamedTuple):
    about: float
    low: float
    high: float


def own_cores(service: Service) -> float:
    """What a service spends for causes of its own, which no source would mend."""
    return sum(part["cores"] for part in service["parts"] if part["cause"] != SOURCE)


def is_faster(advice: Advice | None) -> bool:
    """Whether that advice is a switch to a source that the vDSO can be expected to read."""
    return advice is not None and advice.action == "switch" and advice.clocksource not in (*SLOW, "xen")


def cores_regained(services: Iterable[Service]) -> Cores:
    """The sum, with its uncertainty. The services' own margins are independent, and so mostly cancel."""
    gains = [(service.get("cores_regained", 0), service.get("margin", 1)) for service in services]
    about = sum(cores for cores, _margin in gains)
    margin = (sum((cores * margin) ** 2 for cores, margin in gains) + (about * _PRICE_MARGIN) ** 2) ** 0.5
    return Cores(about, max(0, about - margin), about + margin)


def add_cores_won(folder: RunFolder) -> None:
    """Writes into a tune's record what each host has won: the calls of its last census, at the new cost."""
    runs: list[RunFolder] | None = None
    for record in folder.hosts([]):
        change = record.get("change", {})
        before, after = change.get("cost_before_ns"), change.get("cost_after_ns")
        if change.get("outcome") != "changed" or before is None or after is None:
            continue
        # On a fast source, a census sees none of the calls that a slower one would tax.
        if after > before:
            continue
        runs = _recent_runs(folder, record["run"]["started"]) if runs is None else runs
        if earlier := _last_census(record, runs):
            parts = [part for service in earlier["census"] for part in service["parts"]]
            calls = sum(part["calls_per_second"] for part in parts if part["cause"] == SOURCE)
            change["cores_won"] = round(calls * (before - after) / 1e9, 4)
            change["census_run"] = earlier["run"]["id"]
            folder.write_host(record)


def _recent_runs(folder: RunFolder, started: str) -> list[RunFolder]:
    """Those that may have a census, newest first."""
    oldest, runs = place_in_time(started) - _MAX_AGE_DAYS * 86400, []
    for run, section in run_sections(str(folder.path.parent)).items():
        if section.get("kind") in CENSUS_KINDS and place_in_time(section["started"]) >= oldest:
            runs.append(run)
    return runs[::-1][:_MAX_RUNS]


def _last_census(tuned: HostFile, runs: Sequence[RunFolder]) -> HostFile | None:
    """The newest of that machine on the source that it has left."""
    for run in runs:
        # An old run's damaged file must not cost the tune its record.
        with suppress(FleetclockError):
            earlier = run.read_host(tuned["host"]["name"])
            if earlier is None or "census" not in earlier:
                continue
            is_same = earlier["host"].get("machine_id") == tuned["host"].get("machine_id")
            if is_same and current_clocksource(earlier) == tuned["change"]["before"]:
                return earlier
    return None
