"""Actions that visit a host and write what happened to its file, whatever happened."""

from __future__ import annotations

import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, ContextManager, Iterator, Mapping, Protocol, TypeVar, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Answer, HostFile
from ...module_utils.records.sections import merge_sections
from ...module_utils.shell.protocol import NoShell, Send
from ..findings.judging import judge_host
from ..runs.host_file import new_host_file
from ..runs.measurement import key
from ..runs.run_folder import RunFolder
from ..runtime.action import TaskResult, say
from ..runtime.host_action import HostAction
from ..runtime.module_failure import module_failure, shell_failure
from ..runtime.terminal import is_quiet
from ..runtime.watchdog import watched
from ..text.printing import printable
from .inventory import declared_state, inventory_facts
from .open_run import OpenRun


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
        earlier, pending = record, record["host"].pop("pending", False)
        if pending:
            record = new_host_file(earlier["run"], self.host_name)
        host = record["host"]
        # The interpreter that Ansible discovers, which saves later calls a round trip.
        self._discovered: dict[str, object] = {}
        self.result: TaskResult = {"ansible_facts": self._discovered}
        settled = host.get("sampled") is False or (arguments.run.get("resumed") and not pending)
        if host["status"] == "ok" and not settled:
            host.update(inventory_facts(self.variable))
            # qualify judges a type of machine, whatever its instances are told to run.
            if arguments.run["kind"] != "qualify" and (declared := declared_state(self.host_name, self.variable)):
                host["declared"] = declared
            self._visit(record, arguments)
            if pending and host["status"] != "ok":
                _keep_earlier_attempt(record, earlier)
            judge_host(record)
            folder.write_host(record)
        # The quiet callback counts it now, and shows the error when the host is failed.
        if host["status"] != "ok" and not is_quiet():
            say(printable(f"{host['status']}: [{host['name']}] {' '.join((host['error'] or '').split())}"))
        return {**self.result, "status": host["status"], "error": host["error"]}

    def call_module(self, name: str, arguments: Mapping[str, object], *, seconds: float, doing: str) -> Answer:
        """After `seconds`, gives up on a host that makes no progress."""
        with self._watching(doing) as within, within(seconds):
            result = self.run_module(name, arguments)
        self._discovered.update(result.get("ansible_facts") or {})
        if result.get("failed"):
            raise FleetclockError(module_failure(result))
        return cast(Answer, dict(result["sections"]))

    @contextmanager
    def shell(self, *, seconds: float, doing: str) -> Iterator[Send]:
        """A script gets `seconds` beyond what its programs may take, and more while the host makes progress."""
        with self._watching(doing) as within:

            def send(script: bytes, more_seconds: float) -> tuple[str, str]:
                with within(seconds + more_seconds):
                    return self.run_script(script)

            try:
                yield send
            except NoShell as said:
                raise FleetclockError(shell_failure(str(said))) from None

    @contextmanager
    def _watching(self, doing: str) -> Iterator[Callable[[float], ContextManager[None]]]:
        """Gives each call to the host a limit of its own, and reports the time since the first."""
        began = time.monotonic()

        def report(_waited: int) -> None:
            self.still(doing, round(time.monotonic() - began))

        with self.progress_of_modules() as progress:
            yield lambda seconds: watched(report, limit=seconds, otherwise=_hung(seconds), progress=progress)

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


def _hung(seconds: float) -> str:
    return f"The host gave no answer within {seconds:g} s, and is making no progress. Check its kernel log."


def _keep_earlier_attempt(record: HostFile, earlier: HostFile) -> None:
    """A resume that fails takes away nothing that it has not measured anew."""
    renewed = set(map(key, record["measurements"]))
    earlier["measurements"] = [row for row in earlier["measurements"] if key(row) not in renewed]
    earlier["findings"] = []
    merge_sections(record, earlier)
