"""Writes what became of a host in a comparison into its file."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.controller_action import ControllerAction
from ..plugin_utils.run_folder import RunFolder


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "status": {"type": "str", "required": True, "choices": ["ok", "failed", "unreachable", "waiting"]},
        "error": {"type": "str"},
        "left_out": {"type": "dict", "default": {}},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        status = arguments["status"]
        if self._task.check_mode:
            return {} if status == "ok" else {"failed": True, "msg": arguments["error"]}
        folder = RunFolder(Path(self.variable(task_vars, "timer_results_run")["path"]))
        record = folder.read_host(task_vars["inventory_hostname"])
        if record is None:
            raise FleetclockError(f"The run {folder.id} has lost this host's file.")
        record["skipped"] += [{"what": name, "reason": reason} for name, reason in arguments["left_out"].items()]
        if status != "ok":
            host = record["host"]
            host.pop("pending", None)
            lost = "unreachable" in (status, host["status"])
            host.update(status="unreachable" if lost else "failed", error=arguments["error"])
        folder.write_host(record)
        return {}
