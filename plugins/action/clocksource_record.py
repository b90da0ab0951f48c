"""Writes what became of a host in a rollout into its file."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.records.host_file import Skip
from ..plugin_utils.rollout.running import Rollout, Running
from ..plugin_utils.rollout.standing import Standing
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult


class Arguments(NamedTuple):
    rollout: Rollout
    error: str | None = None


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        running = Running(arguments.rollout, self)
        standing = running.board.standing(self.host_name)
        if arguments.error is not None:
            # The task failed before it could say why itself.
            if standing.error == Standing.error:
                standing.error = arguments.error
                running.board.post(standing)
        elif running.terms.goal in ("tune", "revert"):
            if standing.status != "ok":
                running.record(standing, self.variable)
        elif not self.check_mode:
            _add_to_comparison(RunFolder(Path(self.variable("timer_results_run")["path"])), standing)
        elif standing.error:
            raise FleetclockError(standing.error)
        return {"status": standing.status, "error": standing.error}


def _add_to_comparison(folder: RunFolder, standing: Standing) -> None:
    record = folder.read_host(standing.member.name)
    if record is None:
        raise FleetclockError(f"The run {folder.id} has lost this host's file.")
    record["skipped"] += [Skip(what=name, reason=reason) for name, reason in standing.left_out.items()]
    if standing.status != "ok":
        host = record["host"]
        host.pop("pending", None)
        lost = "unreachable" in (standing.status, host["status"])
        host.update({"status": "unreachable" if lost else "failed", "error": standing.error})
    folder.write_host(record)
