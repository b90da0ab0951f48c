"""Writes report.html and results.csv from a run folder, and prints the run's table."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.rollout.filing import file_change_run
from ..plugin_utils.runs.run_folder import RunFolder, find_run
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say


class Arguments(NamedTuple):
    dir: str
    run_id: str = ""
    filing: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode writes no report."}
        if arguments.filing:
            folder = RunFolder(Path(arguments.dir, arguments.run_id))
            return {"warnings": file_change_run(folder, self.variable)}
        from ..plugin_utils.report.outputs import write_outputs
        from ..plugin_utils.report.terminal import summary

        fleet = write_outputs(find_run(arguments.dir, arguments.run_id))
        report = str(fleet.folder.path / "report.html")
        say(f"{summary(fleet)}\nReport: {report}\n")
        if fleet.unreadable:
            raise FleetclockError(f"The report leaves out these files. {' '.join(fleet.unreadable)}")
        return {
            "report": report,
            "run_id": fleet.folder.id,
            "unreachable_percent": 100 * fleet.count("unreachable") / len(fleet.hosts),
        }
