"""Actions that visit a host and write what happened to its file, whatever happened."""

from __future__ import annotations

import time
from contextlib import contextmanager
from typing import Callable, ContextManager, Iterator, Mapping, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Answer, HostFile
from ..findings.judging import judge_host
from ..runs.host_file import merge_sections, new_host_file
from ..runs.measurement import key
from ..runs.run_folder import RunFolder
from ..runtime.action import Arguments, TaskResult, say
from ..runtime.host_action import HostAction
from ..runtime.module_failure import module_failure, shell_failure
from ..runtime.terminal import is_quiet
from ..runtime.watchdog import limited
from ..shell.protocol import NoShell, Send
from ..text.printing import printable
from .inventory import declared_state, inventory_facts
from .state import current_run


class VisitAction(HostAction[Arguments]):
    """Subclasses write collect(). The task succeeds even if the host does not, since a play whose hosts have all failed
    would never write its report."""

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        """Returns sections to add to the host file, and in `errors` whatever went wrong."""
        raise NotImplementedError

    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode writes no run."}
        run = current_run()
        if run.folder is None:
            raise FleetclockError("The run was opened in check mode, and this task is not in it.")
        return self.visit(run.folder, arguments, resumed=run.resumed)

    def visit(self, folder: RunFolder, arguments: Arguments, *, resumed: bool = False) -> TaskResult:
        """Adds to the host's file in that folder, unless the host has failed or needs no visit."""
        self.folder = folder
        record = folder.read_host(self.host_name)
        if record is None:
            raise FleetclockError(f"The run {folder.id} was not opened for this host.")
        earlier, pending = record, record["host"].pop("pending", False)
        if pending:
            record = new_host_file(earlier["run"], self.host_name)
        host = record["host"]
        settled = host.get("sampled") is False or (resumed and not pending)
        if host["status"] == "ok" and not settled:
            host.update(inventory_facts(self.variable))
            # qualify judges a type of machine, whatever its instances are told to run.
            if record["run"].get("kind") != "qualify" and (declared := declared_state(self.host_name, self.variable)):
                host["declared"] = declared
            self._collect_into(record, arguments)
            if pending and host["status"] != "ok":
                _keep_earlier_attempt(record, earlier)
            judge_host(record)
            folder.write_host(record)
        # The quiet callback counts it now, and shows the error when the host is failed.
        if host["status"] != "ok" and not is_quiet():
            say(printable(f"{host['status']}: [{host['name']}] {' '.join((host['error'] or '').split())}"))
        return {"status": host["status"], "error": host["error"]}

    def call_module(self, name: str, arguments: Mapping[str, object], *, seconds: float, doing: str) -> Answer:
        """Runs a module that returns sections. After `seconds`, it gives up on a host that makes no progress."""
        with self._time_limits(doing) as within, within(seconds):
            result = self.run_module(name, arguments)
        if result.get("failed"):
            raise FleetclockError(module_failure(result))
        return cast(Answer, dict(result["sections"]))

    @contextmanager
    def shell(self, *, seconds: float, doing: str) -> Iterator[Send]:
        """Sends scripts. Each gets `seconds` beyond what its programs may take, and more while it makes progress."""
        with self._time_limits(doing) as within:

            def send(script: bytes, more_seconds: float) -> tuple[str, str]:
                with within(seconds + more_seconds):
                    return self.run_script(script)

            try:
                yield send
            except NoShell as said:
                raise FleetclockError(shell_failure(str(said))) from None

    @contextmanager
    def _time_limits(self, doing: str) -> Iterator[Callable[[float], ContextManager[None]]]:
        """Gives each call to the host a limit of its own, and reports the time since the first."""
        began = time.monotonic()

        def report(_waited: int) -> None:
            self.still(doing, round(time.monotonic() - began))

        with self.progress_of_modules() as progress:
            yield lambda seconds: limited(report, limit=seconds, otherwise=_hung(seconds), progress=progress)

    def _collect_into(self, record: HostFile, arguments: Arguments) -> None:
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
    """Keeps the earlier figures that a failed resume has not measured anew."""
    renewed = set(map(key, record["measurements"]))
    earlier["measurements"] = [row for row in earlier["measurements"] if key(row) not in renewed]
    earlier["findings"] = []
    merge_sections(record, earlier)
