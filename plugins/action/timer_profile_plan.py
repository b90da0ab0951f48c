"""Finds the earlier runs that the hosts' profiles are held against, once."""

from __future__ import annotations

from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.runs.run_folder import find_run
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.settings.values import settings_of
from ..plugin_utils.workloads.history import Earlier, earlier_runs


class Arguments(NamedTuple):
    dir: str
    before: str = ""


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        own = {settings_of("timer_profile", *host)["before"] for host in self.batch_variables()}
        runs = {kind: [str(run.path) for run in found] for kind, found in earlier_runs(arguments.dir).items()}
        by_name = {name: _profile_run(arguments.dir, name) for name in sorted({arguments.before, *own}) if name}
        if arguments.before:
            return {"earlier": Earlier(compare=runs["compare"], profile=[by_name[arguments.before]], named=True)}
        return {"earlier": Earlier(compare=runs["compare"], profile=runs["profile"], named=False, by_name=by_name)}


def _profile_run(results_dir: str, name: str) -> str:
    run = find_run(results_dir, name)
    if (run.run() or {}).get("kind") != "profile":
        raise FleetclockError(f"The run {run.id} is not a profile. Correct timer_profile_before.")
    return str(run.path)
