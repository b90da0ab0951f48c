"""Writes all that is made from a run folder, and prints the run's summary."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.records.host_file import HostFile
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.runs.run_folder import find_run
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    dir: str
    run_id: str = ""
    acknowledgements: str = ""


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode writes no report."}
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
        return {
            "report": report,
            "run_id": fleet.folder.id,
            "unreachable_percent": 100 * fleet.count("unreachable") / len(fleet.hosts),
            "all_pass": self._all_pass({host.facts["name"]: host.record for host in fleet.hosts}),
            "warnings": fleet.warnings,
        }

    def _all_pass(self, records: Mapping[str, HostFile]) -> bool:
        """True only where timer_verdict is sure to fail no host of the batch, and all of them have come this far."""
        batch = [records.get(name) for name in self.batch]
        if self.strategy != "linear" or not all(record and record["host"]["status"] == "ok" for record in batch):
            return False
        with_findings = self.host_variables(name for name in self.batch if records[name]["findings"])
        return all(setting_of("timer_results_fail_on", each.host, each) == "never" for each in with_findings)
