"""Finds the hosts whose figures a new instance type must match."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, NamedTuple

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import HostFile
from ..runs.measurement import headline
from ..runs.run_folder import find_run, list_runs


class Incumbent(NamedTuple):
    instance_type: str
    run: str
    hosts: list[HostFile]

    def named(self) -> dict[str, str]:
        """As qualification.json names it."""
        return {"instance_type": self.instance_type, "run": self.run}


def by_type(records: Iterable[HostFile]) -> dict[str, list[HostFile]]:
    types = defaultdict(list)
    for record in records:
        types[type_of(record["host"]) or "unknown"].append(record)
    return types


def find_incumbent(results_dir: str, *, run_id: str, instance_type: str, but_not: str = "") -> Incumbent | None:
    """Finds the incumbent's hosts. A run alone must hold one type. For a type alone, its newest run counts."""
    if not run_id and not instance_type:
        return None
    runs = [find_run(results_dir, run_id)] if run_id else list_runs(results_dir)[::-1]
    seen: set[str] = set()
    for run in (run for run in runs if run.id != but_not):
        types = by_type(one for one in run.hosts([]) if one["host"]["status"] == "ok" and headline(one))
        name = instance_type
        if not name and len(types) == 1:
            (name,) = types
        if name in types:
            return Incumbent(name, run.id, types[name])
        seen.update(types)
    where = f"The run {run_id} has" if run_id else f"The runs in {runs[0].path.parent} have"
    if not seen:
        raise FleetclockError(f"{where} no figures. Run the benchmark playbook on the incumbent type first.")
    lacking = f", but none for {instance_type}" if instance_type else ""
    raise FleetclockError(
        f"{where} figures for {'; '.join(sorted(seen)[:20])}{lacking}. Name one of these in clocksource_incumbent_type."
    )
