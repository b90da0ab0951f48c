"""Fails a host whose file says so. It comes after the report, which a failed host could no longer write."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.findings.finding import SEVERITIES, rank
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "run": {"type": "dict", "required": True},
        "unreachable_percent": {"type": "float", "default": 0},
        "max_unreachable_percent": {"type": "float"},
        "fail_on": {"type": "str", "choices": ["never", *SEVERITIES]},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self._task.check_mode:
            return {"skipped": True}
        record = RunFolder(Path(arguments["run"]["path"])).read_host(task_vars["inventory_hostname"])
        if record is None:
            raise FleetclockError("The run has no file for this host.")
        status, error = record["host"]["status"], record["host"]["error"]
        limits = {**arguments["run"], **{name: value for name, value in arguments.items() if value is not None}}
        if status == "unreachable":
            allowed = 0 < arguments["unreachable_percent"] <= limits["max_unreachable_percent"]
            return {"skipped" if allowed else "unreachable": True, "msg": error}
        if status != "ok":
            raise FleetclockError(error)
        level = limits["fail_on"]
        failing = [found for found in record["findings"] if level != "never" and rank(found["severity"]) >= rank(level)]
        if failing:
            raise FleetclockError(" ".join(f"{found['id']}: {found['message']}" for found in failing))
        return {}
