"""Actions that visit a host and write what happened to its file, whatever happened."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.advice.advise import advise
from ...module_utils.advice.situation import situation_of
from ...module_utils.errors import FleetclockError
from ...module_utils.records.sections import merge_sections
from ..findings.judging import findings_for
from ..runs.host_file import HostFile
from ..runs.run_folder import RunFolder
from ..runtime.action import ControllerAction, say
from ..runtime.side_channel import progress_of_modules
from ..runtime.watchdog import watched
from ..text.printing import printable
from .inventory import inventory_facts

_PYTHON_ADVICE = (
    "Hosts need Python 3.8 or newer: install python3 (python3.11 on RHEL 8, python3.8 from amazon-linux-extras on "
    "Amazon Linux 2), or set ansible_python_interpreter."
)


class RecordingAction(ControllerAction):
    """Subclasses take the argument `run` and write collect(). The task succeeds even if the host does not:
    a play whose hosts have all failed would never write its report. timer_verdict fails them afterwards."""

    _requires_connection = True

    def collect(self, record: HostFile, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Returns sections to add to the host file, and in `errors` whatever went wrong."""
        raise NotImplementedError

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self._task.check_mode:
            return {"skipped": True, "status": "ok", "error": None, "msg": "Check mode writes no run."}
        folder = RunFolder(Path(arguments["run"]["path"]))
        record = folder.read_host(task_vars["inventory_hostname"])
        if record is None:
            raise FleetclockError(f"The run {folder.id} was not opened for this host.")
        host = record["host"]
        pending = host.pop("pending", False)
        if pending:
            host.update(status="ok", error=None)
        self.result: dict[str, Any] = {"ansible_facts": {}}
        settled = host.get("sampled") is False or (arguments["run"].get("resumed") and not pending)
        if host["status"] == "ok" and not settled:
            host.update(inventory_facts(lambda name: self.variable(task_vars, name)))
            self._visit(record, arguments, task_vars)
            if "clocksource" in host:
                record["advice"] = advise(situation_of(record)).section()
            record["findings"] = findings_for(record)
            folder.write_host(record)
        if host["status"] != "ok":
            say(printable(f"{host['status']}: [{host['name']}] {' '.join(host['error'].split())}"))
        return {**self.result, "status": host["status"], "error": host["error"]}

    def call_module(
        self, name: str, arguments: Mapping[str, Any], task_vars: dict[str, Any], *, seconds: float, doing: str
    ) -> dict[str, Any]:
        """Returns the module's `sections`. After `seconds`, gives up on a host that makes no progress."""
        host = task_vars["inventory_hostname"]
        hung = f"The host gave no answer within {seconds:g} s, and is making no progress. Check its kernel log."
        with progress_of_modules(self._task, self._connection) as progress, watched(
            lambda spent: say(f"{host}: {doing}, {spent} s so far"), limit=seconds, otherwise=hung, progress=progress
        ):
            result = self._execute_module(f"fleetclock.timers.{name}", dict(arguments), task_vars=task_vars)
        # The interpreter that Ansible discovered, which saves later calls a round trip.
        self.result["ansible_facts"].update(result.get("ansible_facts") or {})
        if result.get("failed"):
            raise FleetclockError(_module_failure(result))
        return dict(result["sections"])

    def _visit(self, record: HostFile, arguments: dict[str, Any], task_vars: dict[str, Any]) -> None:
        try:
            sections = self.collect(record, arguments, task_vars)
        except AnsibleConnectionFailure as error:
            record["host"].update(status="unreachable", error=str(error).strip())
            return
        except (FleetclockError, AnsibleError) as error:
            sections = {"errors": [str(error).strip()]}
        errors = sections.pop("errors", [])
        merge_sections(record, sections)
        if errors:
            record["host"].update(status="failed", error=" ".join(errors))


def _module_failure(result: Mapping[str, Any]) -> str:
    said = " ".join(str(result.get(stream) or "").strip() for stream in ("module_stdout", "module_stderr")).strip()
    if result.get("rc") in (126, 127) or "SyntaxError" in said or "minimum of Python" in str(result.get("msg")):
        return f"No usable Python: {said[-300:] or result.get('msg')}. {_PYTHON_ADVICE}"
    return f"{result.get('msg', 'The module failed.')} {said[-600:]}".strip()
