"""Fails a host whose file says so. It comes after the report, which a failed host could no longer write."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.findings.acceptance import accepted_in, is_accepted
from ..plugin_utils.findings.finding import FailOn, rank
from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult


class Arguments(NamedTuple):
    run: OpenRun
    unreachable_percent: float = 0
    max_unreachable_percent: float | None = None
    fail_on: FailOn | None = None


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True}
        folder = RunFolder(Path(arguments.run["path"]))
        record = folder.read_host(self.host_name)
        if record is None:
            raise FleetclockError("The run has no file for this host.")
        status, error = record["host"]["status"], record["host"]["error"]
        if status == "unreachable":
            limit = arguments.max_unreachable_percent
            limit = arguments.run["max_unreachable_percent"] if limit is None else limit
            allowed = 0 < arguments.unreachable_percent <= limit
            return {"skipped" if allowed else "unreachable": True, "msg": error}
        # A rollout that stops fails only the host that is the cause.
        if "change" in record:
            return {"skipped": True}
        if status != "ok":
            raise FleetclockError(error)
        level = arguments.fail_on or arguments.run["fail_on"]
        failing = [found for found in record["findings"] if level != "never" and rank(found["severity"]) >= rank(level)]
        accepted = accepted_in(folder) if failing else []
        failing = [found for found in failing if not is_accepted(found, record, accepted)]
        if failing:
            raise FleetclockError(" ".join(f"{found['id']}: {found['message']}" for found in failing))
        return {}
