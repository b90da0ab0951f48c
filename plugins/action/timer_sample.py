"""Chooses the hosts to measure, once all of them have given their facts."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils.controller_action import ControllerAction
from ..plugin_utils.run_folder import RunFolder
from ..plugin_utils.run_opening import expect_hosts
from ..plugin_utils.sampling import left_out


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "run": {"type": "dict", "required": True},
        "size": {"type": "int", "required": True},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self._task.check_mode:
            return {"skipped": True}
        folder, size = RunFolder(Path(arguments["run"]["path"])), arguments["size"]
        records = [record for record in folder.hosts([]) if record["host"]["status"] == "ok"]
        outside = {record["host"]["name"] for record in left_out(records, size)}
        batch = set(task_vars["ansible_play_batch"])
        for record in records:
            name = record["host"]["name"]
            if record["measurements"] or name not in batch:
                continue
            if name in outside:
                record["host"]["sampled"] = False
                record["skipped"] = [
                    {"what": "benchmark", "reason": f"outside the sample of {size} for its instance type"}
                ]
                folder.write_host(record)
            else:
                expect_hosts(folder, record["run"], [name])
        return {"msg": f"Measuring {len(records) - len(outside)} of {len(records)} hosts."}
