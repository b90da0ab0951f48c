"""The ways in which an action reaches its host."""

from __future__ import annotations

from contextlib import contextmanager, suppress
from typing import Any, ContextManager, Iterator, Mapping

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils.errors import FleetclockError
from ..text.printing import printable
from . import side_channel
from .action import Arguments, ControllerAction, say
from .terminal import is_quiet
from .watchdog import Progress, watched

_CLEANUP_SECONDS = 30
# Among more hosts than this, the progress line shows life, and a host speaks only once it has taken that long.
_FEW_HOSTS, _SLOW_SECONDS = 3, 60


class HostAction(ControllerAction[Arguments]):
    _requires_connection = True

    def cleanup(self, force: bool = False) -> None:
        """Without pipelining this visits the host. A host that is lost or hangs must not replace the task's result."""
        if self._connection._shell.tmpdir:
            with suppress(AnsibleConnectionFailure, FleetclockError), watched(lambda _: None, limit=_CLEANUP_SECONDS):
                super().cleanup(force)

    @property
    def is_local(self) -> bool:
        return bool(self._connection.transport == "local")

    def still(self, doing: str, seconds: int) -> None:
        if seconds >= _SLOW_SECONDS or len(self.batch) <= _FEW_HOSTS or not is_quiet():
            say(printable(f"{self.host_name}: {doing}, {seconds} s so far"))

    def run_module(self, name: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        return dict(self._execute_module(f"fleetclock.timers.{name}", dict(arguments), task_vars=self.task_vars))

    def progress_of_modules(self) -> ContextManager[Progress]:
        return side_channel.progress_of_modules(self._task, self._connection)

    def ask_meanwhile(self, command: str, seconds: float) -> str | None:
        """While a module is at work. None if the host gave no answer in time."""
        return side_channel.ask(self._connection, command, seconds)

    def last_line_of(self, command: str) -> str:
        """Runs a bare command as the login user, whose login script may print lines of its own first."""
        answer = self._low_level_execute_command(command, sudoable=False)
        return str((answer["stdout_lines"] or [answer["stderr"]])[-1]).strip()

    def run_action(self, name: str, /, **arguments: object) -> dict[str, Any]:
        """Another action plugin, on this task's connection."""
        task = self._task.copy()
        task.action, task.args = name, arguments
        parts = {part: getattr(self, f"_{part}") for part in ("connection", "play_context", "loader", "templar")}
        loaders = self._shared_loader_obj
        action = loaders.action_loader.get(name, task=task, shared_loader_obj=loaders, **parts)
        # Without pipelining each action has a folder on the host, which suits one user and may not outlast a reboot.
        self.cleanup()
        try:
            return dict(action.run(task_vars=self.task_vars))
        finally:
            self.cleanup(force=True)
            self._connection._shell.tmpdir = None

    @contextmanager
    def without_own_become(self) -> Iterator[None]:
        """As it would be if the task itself did not ask for `become`."""
        wanted, become = self.variable("ansible_become"), self._connection.become
        if not boolean(self._templar.template(self._task._parent.become) if wanted is None else wanted, False):
            self._connection.set_become_plugin(None)
        try:
            yield
        finally:
            self._connection.set_become_plugin(become)
