"""Checks every host's timer_profile variables, and finds the earlier runs, once."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.controller_action import ControllerAction
from ..plugin_utils.profiling.history import earlier_runs
from ..plugin_utils.profiling.settings import checked_options
from ..plugin_utils.run_folder import find_run


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "dir": {"type": "str", "required": True},
        "before": {"type": "str", "default": ""},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        for host, variable in self.batch_variables(task_vars):
            checked_options(host, variable)
        runs = earlier_runs(arguments["dir"])
        if arguments["before"]:
            before = find_run(arguments["dir"], arguments["before"])
            if (before.run() or {}).get("kind") != "profile":
                raise FleetclockError(f"The run {before.id} is not a profile. Correct timer_profile_before.")
            runs["profile"] = [before]
        paths = {kind: [str(run.path) for run in found] for kind, found in runs.items()}
        return {"earlier": {**paths, "named": bool(arguments["before"])}}
