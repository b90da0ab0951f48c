"""Profiles one host, and writes its file and its stacks."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.profiling.profiler import longest_seconds
from ..module_utils.records.host_file import Answer, HostFile
from ..plugin_utils.census.services import remedy_for
from ..plugin_utils.live_run.census import take_census
from ..plugin_utils.live_run.visit import VisitAction
from ..plugin_utils.runs.files import write_atomically
from ..plugin_utils.runs.run_folder import RunFolder, find_run
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.scratch import Scratch, Slot
from ..plugin_utils.settings.options import profile_options
from ..plugin_utils.settings.values import settings_of
from ..plugin_utils.workloads import history
from ..plugin_utils.workloads.history import Earlier

_WORTH_A_CENSUS = 0.01
_CENSUS_SECONDS = 2


class Arguments(NamedTuple):
    plan: bool = False


class ActionModule(VisitAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if not arguments.plan:
            return super().act(arguments)
        results_dir = self.setting("timer_results_dir")
        named = {settings_of("timer_profile", *host)["before"] for host in self.batch_variables()}
        by_name = {name: _profile_run(results_dir, name) for name in sorted(named) if name}
        runs = {kind: [str(run.path) for run in found] for kind, found in history.earlier_runs(results_dir).items()}
        _earlier().put(Earlier(compare=runs["compare"], profile=runs["profile"], named=False, by_name=by_name))
        return {}

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        options = profile_options(self.host_name, self.variable)
        sections = self.call_module(
            "timer_perf", {"options": options}, seconds=longest_seconds(options), doing="profiling"
        )
        if "profile" in sections:
            write_atomically(history.stacks_path(self.folder, self.host_name), sections.pop("folded"))
            profiled: HostFile = {
                "host": {**sections["host"], **record["host"]},
                "profile": sections["profile"],
                "skipped": sections["skipped"],
            }
            earlier = _earlier().require()
            if own := earlier["by_name"].get(self.setting("timer_profile_before")):
                earlier.update({"profile": [own], "named": True})
            _relate(profiled, self.folder, earlier)
            self._add_remedy(profiled)
        return sections

    def _add_remedy(self, profiled: HostFile) -> None:
        """Where the target spends much on system calls, a short census says why."""
        profile = profiled["profile"]
        parts = profile.get("parts", {})
        if parts.get("syscall", 0) + parts.get("cpu_time", 0) < _WORTH_A_CENSUS:
            return
        taken = take_census(self, _CENSUS_SECONDS, profiled)
        for skip in taken.get("skipped", []):
            profiled["skipped"].append({"what": "the cause of the time system calls", "reason": skip["reason"]})
        if remedy := remedy_for(profile["target"], taken.get("census", [])):
            profile["remedy"] = remedy


def _earlier() -> Slot[Earlier]:
    return Scratch.of_command().slot("earlier profiles", Earlier)


def _profile_run(results_dir: str, name: str) -> str:
    run = find_run(results_dir, name)
    if (run.run() or {}).get("kind") != "profile":
        raise FleetclockError(f"The run {run.id} is not a profile. Correct timer_profile_before.")
    return str(run.path)


def _relate(profiled: HostFile, folder: RunFolder, earlier: Earlier) -> None:
    """Adds what earlier runs say. The run folder gets a copy of all that its report needs."""
    name, profile = profiled["host"]["name"], profiled["profile"]
    comparisons, profiles = (
        [RunFolder(Path(path)) for path in paths] for paths in (earlier["compare"], earlier["profile"])
    )
    profile["estimate"] = history.newest_estimate(profiled, comparisons)
    found = history.find_before(profiled, profiles, named=earlier["named"])
    if found:
        profile["before"] = history.before_section(found[1], profiled, comparisons)
        stacks = history.read_stacks(history.stacks_path(found[0], name))
        write_atomically(history.stacks_path(folder, name, before=True), stacks)
    elif earlier["named"]:
        reason = f"the run {profiles[0].id} has no profile of this host"
        profiled["skipped"].append({"what": "before and after", "reason": reason})
