"""Writes all that is made from a run folder, and prints the run's summary."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.rollout.filing import file_change_run
from ..plugin_utils.runs.run_folder import RunFolder, find_run
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.runtime.terminal import say_last


class Arguments(NamedTuple):
    dir: str
    run_id: str = ""
    acknowledgements: str = ""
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

        folder = find_run(arguments.dir, arguments.run_id)
        if arguments.acknowledgements:
            keep_copy(folder, checked_content(arguments.acknowledgements))
        fleet = write_outputs(folder)
        report = str(fleet.folder.path / "report.html")
        say_last(summary(fleet))
        if fleet.unreadable:
            raise FleetclockError(f"The report leaves out these files. {' '.join(fleet.unreadable)}")
        # The others need no verdict.
        well = {host.facts["name"]: host.record["findings"] for host in fleet.hosts if host.facts["status"] == "ok"}
        return {
            "report": report,
            "run_id": fleet.folder.id,
            "unreachable_percent": 100 * fleet.count("unreachable") / len(fleet.hosts),
            "not_ok": [name for name in self.batch if name not in well],
            "with_findings": [name for name in self.batch if well.get(name)],
            "warnings": fleet.warnings,
        }
