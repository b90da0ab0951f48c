"""Works on run folders that are already there, once for all hosts. It contacts none."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.live_run import closing, gate, measuring, sending
from ..plugin_utils.live_run.settings import GateSettings, Purpose, RunSettings, names_of_whole_run, read
from ..plugin_utils.live_run.state import newest_folders, only_checked
from ..plugin_utils.runs.run_folder import RunFolder, check_run_id, find_run, list_runs, results_path
from ..plugin_utils.runtime.action import ControllerAction, TaskResult


class Arguments(NamedTuple):
    job: Literal["report", "publish", "sync", "suspects", "regressions"]


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        purpose = Purpose(judges=arguments.job in ("suspects", "regressions"))
        self.check_settings(changes_hosts=False, whole_run=names_of_whole_run(purpose))
        self.require_hosts_in_step()
        if arguments.job == "suspects":
            suspects = gate.find_suspects(self)
            if suspects:
                measuring.build(self)
            return {"suspects": suspects, "hosts": len(suspects)}
        if arguments.job == "regressions":
            gate.judge(self)
        else:
            jobs = {"report": self._report, "publish": self._publish, "sync": self._sync}
            jobs[arguments.job](read(RunSettings, self.variable))
        return {}

    def _report(self, settings: RunSettings) -> None:
        if self.check_mode:
            return
        self._pull(settings, unless_named=1)
        folder = find_run(settings.dir, settings.run_id)
        if settings.acknowledgements:
            keep_copy(folder, checked_content(settings.acknowledgements))
        closing.report(folder)
        sending.push([folder], settings)

    def _publish(self, settings: RunSettings) -> None:
        """Publishes the runs that this command has made on these hosts, or else the one named, or else all."""
        if only_checked():
            return
        if not settings.influxdb_url:
            raise FleetclockError("There is nowhere to publish to. Set timer_results_influxdb_url.")
        folders = newest_folders(self.play_hosts)
        if not folders:
            self._pull(settings, unless_named=settings.s3_runs)
            folders = [find_run(settings.dir, settings.run_id)] if settings.run_id else list_runs(settings.dir)
        sending.publish(folders, settings, check_mode=self.check_mode)

    def _sync(self, settings: RunSettings) -> None:
        if settings.store() is None:
            raise FleetclockError("There is no bucket to sync with. Set timer_results_s3_url.")
        if self.check_mode:
            return
        root = results_path(settings.dir)
        names = sorted(hosts.parent.name for hosts in root.glob("*/hosts"))
        if settings.run_id:
            names = [check_run_id(settings.run_id)]
        sending.push([RunFolder(root / name) for name in names], settings)
        sending.pull(settings, newest=settings.s3_runs, also=read(GateSettings, self.variable).baseline_run)

    def _pull(self, settings: RunSettings, *, unless_named: int) -> None:
        """Fetches the run that is named, or else that many of the newest."""
        if not self.check_mode:
            sending.pull(settings, newest=0 if settings.run_id else unless_named)
