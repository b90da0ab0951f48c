"""Actions that visit a host and write what happened to its file, whatever happened."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Protocol, TypeVar, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Answer, HostFile
from ...module_utils.records.sections import merge_sections
from ..findings.judging import judge_host
from ..runs.run_folder import RunFolder
from ..runtime.action import TaskResult, say
from ..runtime.host_action import HostAction
from ..runtime.watchdog import watched
from ..text.printing import printable
from .inventory import inventory_facts
from .open_run import OpenRun

_PYTHON_ADVICE = (
    "Hosts need Python 3.8 or newer: install python3 (python3.11 on RHEL 8, python3.8 from amazon-linux-extras on "
    "Amazon Linux 2), or set ansible_python_interpreter."
)


class _WithRun(Protocol):
    @property
    def run(self) -> OpenRun: ...


Arguments = TypeVar("Arguments", bound=_WithRun)


class RecordingAction(HostAction[Arguments]):
    """Subclasses write collect(). The task succeeds even if the host does not: a play whose hosts have all failed
    would never write its report. timer_verdict fails them afterwards."""

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        """Returns sections to add to the host file, and in `errors` whatever went wrong."""
        raise NotImplementedError

    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True, "status": "ok", "error": None, "msg": "Check mode writes no run."}
        folder = RunFolder(Path(arguments.run["path"]))
        record = folder.read_host(self.host_name)
        if record is None:
            raise FleetclockError(f"The run {folder.id} was not opened for this host.")
        host = record["host"]
        pending = host.pop("pending", False)
        if pending:
            host.update({"status": "ok", "error": None})
        # The interpreter that Ansible discovers, which saves later calls a round trip.
        self._discovered: dict[str, object] = {}
        self.result: TaskResult = {"ansible_facts": self._discovered}
        settled = host.get("sampled") is False or (arguments.run.get("resumed") and not pending)
        if host["status"] == "ok" and not settled:
            host.update(inventory_facts(self.variable))
            self._visit(record, arguments)
            judge_host(record)
            folder.write_host(record)
        if host["status"] != "ok":
            say(printable(f"{host['status']}: [{host['name']}] {' '.join((host['error'] or '').split())}"))
        return {**self.result, "status": host["status"], "error": host["error"]}

    def call_module(self, name: str, arguments: Mapping[str, object], *, seconds: float, doing: str) -> Answer:
        """After `seconds`, gives up on a host that makes no progress."""
        hung = f"The host gave no answer within {seconds:g} s, and is making no progress. Check its kernel log."
        with self.progress_of_modules() as progress, watched(
            lambda spent: say(f"{self.host_name}: {doing}, {spent} s so far"),
            limit=seconds,
            otherwise=hung,
            progress=progress,
        ):
            result = self.run_module(name, arguments)
        self._discovered.update(result.get("ansible_facts") or {})
        if result.get("failed"):
            raise FleetclockError(_module_failure(result))
        return cast(Answer, dict(result["sections"]))

    def _visit(self, record: HostFile, arguments: Arguments) -> None:
        try:
            answer = self.collect(record, arguments)
        except AnsibleConnectionFailure as error:
            record["host"].update({"status": "unreachable", "error": str(error).strip()})
            return
        except (FleetclockError, AnsibleError) as error:
            answer = {"errors": [str(error).strip()]}
        errors = answer.pop("errors", [])
        merge_sections(record, answer)
        if errors:
            record["host"].update({"status": "failed", "error": " ".join(errors)})


def _module_failure(result: Mapping[str, object]) -> str:
    said = " ".join(str(result.get(stream) or "").strip() for stream in ("module_stdout", "module_stderr")).strip()
    if result.get("rc") in (126, 127) or "SyntaxError" in said or "minimum of Python" in str(result.get("msg")):
        return f"No usable Python: {said[-300:] or result.get('msg')}. {_PYTHON_ADVICE}"
    return f"{result.get('msg', 'The module failed.')} {said[-600:]}".strip()
