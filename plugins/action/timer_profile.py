"""Profiles one host, and writes its file and its stacks."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.profiling.profiler import longest_seconds
from ..module_utils.records.host_file import Answer, HostFile
from ..plugin_utils.recording.action import RecordingAction
from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.runs.files import write_atomically
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.settings.options import profile_options
from ..plugin_utils.settings.values import setting_of
from ..plugin_utils.workloads import history
from ..plugin_utils.workloads.history import Earlier


class Arguments(NamedTuple):
    run: OpenRun
    earlier: Earlier


class ActionModule(RecordingAction[Arguments]):
    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        name = record["host"]["name"]
        options = profile_options(name, self.variable)
        sections = self.call_module(
            "timer_perf", {"options": options}, seconds=longest_seconds(options), doing="profiling"
        )
        if "profile" in sections:
            folder = RunFolder(Path(arguments.run["path"]))
            write_atomically(history.stacks_path(folder, name), sections.pop("folded"))
            profiled: HostFile = {
                "host": {**sections["host"], **record["host"]},
                "profile": sections["profile"],
                "skipped": sections["skipped"],
            }
            earlier = arguments.earlier
            own = earlier.get("by_name", {}).get(setting_of("timer_profile_before", name, self.variable))
            _relate(profiled, folder, {**earlier, "profile": [own], "named": True} if own else earlier)
        return sections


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
