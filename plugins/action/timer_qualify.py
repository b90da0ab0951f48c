"""Checks the settings of a `qualify` run before it starts, and judges its instance types at the end."""

from __future__ import annotations

from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.live_run.settings import GateSettings, read
from ..plugin_utils.live_run.state import current_run
from ..plugin_utils.qualifying.incumbent import find_incumbent
from ..plugin_utils.qualifying.outcome import failure, write_outcome
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    plan: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.plan:
            self.check_settings(changes_hosts=True)
            self._require_permission_to_reboot()
        gate, folder = read(GateSettings, self.variable), None if arguments.plan else current_run().folder
        incumbent = find_incumbent(
            self.setting("timer_results_dir"),
            run_id=gate.baseline_run,
            instance_type=self.setting("clocksource_incumbent_type"),
            but_not=folder.id if folder else "",
        )
        if folder is None:
            return {"failure": ""}
        from ..plugin_utils.qualifying.judge import judge_types

        types = judge_types(folder.hosts([]), incumbent)
        write_outcome(folder.path, types, incumbent.named() if incumbent else None, strict=gate.strict)
        return {"failure": failure(types, strict=gate.strict)}

    def _require_permission_to_reboot(self) -> None:
        for name, variable in self.batch_variables():
            if variable("clocksource_root") is not None:
                raise FleetclockError("qualify tests running instances, and clocksource_root names an image. Unset it.")
            if setting_of("clocksource_allow_local", name, variable):
                raise FleetclockError(
                    "qualify reboots its hosts, so never the controller. Drop clocksource_allow_local."
                )
            if not any(
                setting_of(allows, name, variable) for allows in ("clocksource_reboot", "clocksource_disposable")
            ):
                raise FleetclockError(
                    f"qualify runs every clocksource on {name} and the other hosts, and then reboots them. If it may, "
                    "say so with clocksource_reboot=true, or with clocksource_disposable=true for hosts that can all "
                    "go at once. Nothing was changed."
                )
