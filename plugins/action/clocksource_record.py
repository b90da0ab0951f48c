"""Writes what became of a host in a rollout into its file."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.rollout.running import Running
from ..plugin_utils.rollout.standing import Standing
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "rollout": {"type": "dict", "required": True},
        "error": {"type": "str"},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        running = Running(arguments["rollout"], task_vars, check_mode=bool(self._task.check_mode))
        standing = running.board.standing(task_vars["inventory_hostname"])
        if arguments["error"] is not None:
            # The task failed before it could say why itself.
            if standing.error == Standing.error:
                standing.error = arguments["error"]
                running.board.post(standing)
        elif running.terms.goal in ("tune", "revert"):
            if standing.status != "ok":
                running.record(standing, partial(self.variable, task_vars))
        elif not self._task.check_mode:
            _add_to_comparison(RunFolder(Path(self.variable(task_vars, "timer_results_run")["path"])), standing)
        elif standing.error:
            raise FleetclockError(standing.error)
        return {"status": standing.status, "error": standing.error}


def _add_to_comparison(folder: RunFolder, standing: Standing) -> None:
    record = folder.read_host(standing.member.name)
    if record is None:
        raise FleetclockError(f"The run {folder.id} has lost this host's file.")
    record["skipped"] += [{"what": name, "reason": reason} for name, reason in standing.left_out.items()]
    if standing.status != "ok":
        host = record["host"]
        host.pop("pending", None)
        lost = "unreachable" in (standing.status, host["status"])
        host.update(status="unreachable" if lost else "failed", error=standing.error)
    folder.write_host(record)
