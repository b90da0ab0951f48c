"""The ways in which an action reaches its host."""

from __future__ import annotations

import os
import shlex
from contextlib import contextmanager, suppress
from typing import Any, ContextManager, Iterator, Mapping

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

from ...module_utils.errors import FleetclockError
from ...module_utils.system.linux import not_linux
from ...module_utils.system.os_release import os_release
from ...module_utils.system.tree import Tree
from ..shell.machine import ShellMachine
from ..shell.protocol import NoShell
from ..text.printing import printable
from . import resending
from .action import Arguments, ControllerAction, TaskResult, say
from .module_failure import lacks_python, module_failure, python_advice, shell_failure
from .side_channel import SideChannel
from .terminal import is_quiet
from .watchdog import Progress, limited

_CLEANUP_SECONDS = 30
# Among more hosts than this, the progress line shows life, and a host speaks only once it has taken that long.
_FEW_HOSTS, _SLOW_SECONDS = 3, 60


class HostAction(ControllerAction[Arguments]):
    _requires_connection = True
    # Whether it makes its calls under limited(), and so needs no time limit from the connection plugin.
    limits_its_calls = True
    # The action that runs this one, if any. Ansible calls cleanup() only on the outermost.
    _outer: HostAction[Any] | None = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> TaskResult:
        self._side_channel: SideChannel = self._outer._side_channel if self._outer else SideChannel(self._connection)
        self._own_limit = resending.lift_time_limit(self._connection) if self.limits_its_calls else None
        return super().run(tmp, task_vars)

    def cleanup(self, force: bool = False) -> None:
        self._remove_folder(force)
        if self._side_channel.stop():
            with _briefly():
                self._side_channel.close()

    def _remove_folder(self, force: bool = False) -> None:
        """Without pipelining, Ansible has made one on the host."""
        if self._connection._shell.tmpdir:
            with _briefly():
                super().cleanup(force)

    @property
    def is_local(self) -> bool:
        return bool(self._connection.transport == "local")

    def image_folder(self) -> str | None:
        """The mounted image that clocksource_root names. None if that is not set."""
        if not self.has_variable("clocksource_root"):
            return None
        # A root that is empty or null is a mistake, and must not come to mean the running system.
        root = str(self.variable("clocksource_root") or "")
        if not root.strip():
            raise FleetclockError(
                "clocksource_root is empty. Name the image's folder, or leave it unset to change the running system."
            )
        # Local modules start in the playbook's folder, not in the operator's.
        return os.path.abspath(os.path.expanduser(root)) if self.is_local else root

    def still(self, doing: str, seconds: int) -> None:
        if seconds >= _SLOW_SECONDS or len(self.batch) <= _FEW_HOSTS or not is_quiet():
            say(printable(f"{self.host_name}: {doing}, {seconds} s so far"))

    def run_module(self, name: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        self._require_posix()
        result = dict(self._execute_module(f"fleetclock.timers.{name}", dict(arguments), task_vars=self.task_vars))
        if result.get("failed") and lacks_python(result):
            result["python_advice"] = self._python_advice()
        return result

    def run_script(self, script: bytes) -> tuple[str, str]:
        """With the task's `become` and `environment`. Returns what it printed on each stream."""
        self._require_posix()
        command, connection = f"{self._compute_environment_string()} /bin/sh".strip(), self._connection
        by_input = self._takes_input()
        if not by_input:
            folder = connection._shell.tmpdir or self._make_tmp_path()
            path = connection._shell.join_path(folder, f"fleetclock-{os.urandom(4).hex()}.sh")
            self._transfer_data(path, script)
            self._fixup_perms2([folder, path], execute=False)
            command = f"{command} {shlex.quote(path)}"
        with self._unlogged():
            answer = self._low_level_execute_command(command, in_data=script if by_input else None)
        return answer["stdout"], answer["stderr"]

    def _takes_input(self) -> bool:
        """Whether a script can go on standard input. aws_ssm and paramiko have none, and get a file."""
        connection = self._connection
        # The terminal of `ssh -tt` would echo the script, and cut its long lines.
        has_terminal = hasattr(connection, "_is_tty_requested") and connection._is_tty_requested()
        if not connection.has_pipelining or has_terminal:
            return False
        # Without pipelining, sudo may need the terminal that a script on standard input would take away.
        return not connection.become or bool(self._is_pipelining_enabled("new"))

    @property
    def pythons(self) -> list[str]:
        """The host's interpreter as Ansible is told it, or else those among which Ansible would choose."""
        names = ("ansible_python_interpreter", "ansible_interpreter_python_fallback")
        variables = {name: self.variable(name) for name in names if name in self.task_vars}
        chosen = str(constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables))
        if not chosen.startswith("auto"):
            return [chosen]
        return list(constants.config.get_config_value("INTERPRETER_PYTHON_FALLBACK", variables=variables))

    def why_python_failed(self, status: int | None, output: str, complaints: str) -> str:
        """For a script whose Python gave no answer. `status` is None if the shell did not come to start it."""
        if status is None:
            return shell_failure(f"{output} {complaints}".strip()[-600:])
        result = {"rc": status, "msg": "The step failed.", "module_stdout": output, "module_stderr": complaints}
        if lacks_python(result):
            result["python_advice"] = self._python_advice()
        return module_failure(result)

    @contextmanager
    def _unlogged(self) -> Iterator[None]:
        """A host's files hold secrets, and from -vvv on the SSH connection prints all that it receives."""
        context, display = self._connection._play_context, Display()
        earlier = context.no_log
        context.no_log = earlier or max(display.verbosity, display.log_verbosity) > 2
        try:
            yield
        finally:
            context.no_log = earlier

    def _require_posix(self) -> None:
        if getattr(self._connection._shell, "_IS_WINDOWS", False):
            raise not_linux("Windows")

    def _python_advice(self) -> str:
        machine = ShellMachine(lambda script, _seconds: self.run_script(script))
        try:
            return python_advice(os_release(Tree("/", machine).text))
        except NoShell:
            return python_advice({})

    def progress_of_modules(self) -> ContextManager[Progress]:
        return self._side_channel.progress_of_modules(self._task)

    def ask_meanwhile(self, command: str, seconds: float) -> str | None:
        """While a module is at work. None if the host gave no answer in time."""
        return self._side_channel.ask(command, seconds)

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
        if isinstance(action, HostAction):
            action._outer = self
        # Without pipelining each action has a folder on the host, which suits one user and may not outlast a reboot.
        self._remove_folder()
        try:
            if name == "ansible.builtin.reboot":
                resending.shut_down_once(action, self.last_line_of(f"cat {resending.BOOT_ID}"))
                # The plugin's own limit is how it notices that the host has gone down.
                with resending.time_limit(self._connection, self._own_limit):
                    return dict(action.run(task_vars=self.task_vars))
            return dict(action.run(task_vars=self.task_vars))
        finally:
            self._remove_folder(force=True)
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


@contextmanager
def _briefly() -> Iterator[None]:
    """For tidying up. A host that is lost or hangs must not replace the task's result."""
    with suppress(AnsibleConnectionFailure, FleetclockError), limited(lambda _: None, limit=_CLEANUP_SECONDS):
        yield
