"""Checks the settings of a `qualify` run before it starts, and judges its instance types at the end."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.qualifying.incumbent import find_incumbent
from ..plugin_utils.qualifying.outcome import write_outcome
from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    dir: str
    baseline_run: str = ""
    incumbent_type: str = ""
    strict: bool = False
    run: OpenRun | None = None


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        run = arguments.run
        if not run:
            self._require_leave_to_reboot()
        incumbent = find_incumbent(
            arguments.dir,
            run_id=arguments.baseline_run,
            instance_type=arguments.incumbent_type,
            but_not=run["id"] if run else "",
        )
        if not run or self.check_mode:
            return {"failure": ""}
        from ..plugin_utils.qualifying.judge import judge_types

        folder = RunFolder(Path(run["path"]))
        types = judge_types(folder.hosts([]), incumbent)
        named = {"instance_type": incumbent.instance_type, "run": incumbent.run} if incumbent else None
        write_outcome(folder.path, types, named)
        stops = ("fail", "inconclusive") if arguments.strict else ("fail",)
        stopped = [f"{entry['instance_type']}: {entry['reasons'][0]}" for entry in types if entry["verdict"] in stops]
        return {"types": types, "failure": f"Not qualified. {' '.join(stopped)}" if stopped else ""}

    def _require_leave_to_reboot(self) -> None:
        for name, variable in self.batch_variables():
            if variable("clocksource_root") is not None:
                raise FleetclockError("qualify tests running instances, and clocksource_root names an image. Unset it.")
            if setting_of("clocksource_allow_local", name, variable):
                raise FleetclockError(
                    "qualify reboots its hosts, so never the controller. Drop clocksource_allow_local."
                )
            if not any(setting_of(leave, name, variable) for leave in ("clocksource_reboot", "clocksource_disposable")):
                raise FleetclockError(
                    f"qualify runs every clocksource on {name} and the other hosts, and then reboots them. If it may, "
                    "say so with clocksource_reboot=true, or with clocksource_disposable=true for hosts that can all "
                    "go at once. Nothing was changed."
                )
