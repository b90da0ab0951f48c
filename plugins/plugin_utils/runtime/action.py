"""What all of the collection's action plugins share."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable, ClassVar, Iterable, Iterator

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.errors import FleetclockError
from ..settings.host_variables import HostVariables
from .watchdog import watched

_CLEANUP_SECONDS = 30
_HOST_LISTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts")


class ControllerAction(ActionBase):
    """Subclasses set ARGUMENT_SPEC and write act(). Those that reach the host set _requires_connection."""

    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {}
    _requires_connection = False

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        _validation, arguments = self.validate_argument_spec(argument_spec=self.ARGUMENT_SPEC)
        try:
            return {**result, "changed": False, **self.act(arguments, task_vars or {})}
        except FleetclockError as error:
            return {**result, "failed": True, "msg": str(error)}

    def cleanup(self, force: bool = False) -> None:
        """Without pipelining this visits the host. A host that is lost or hangs must not replace the task's result."""
        if self._connection._shell.tmpdir:
            with suppress(AnsibleConnectionFailure, FleetclockError), watched(lambda _: None, limit=_CLEANUP_SECONDS):
                super().cleanup(force)

    def variable(self, task_vars: dict[str, Any], name: str) -> Any:
        """One of this host's variables, templated; None if it is not set."""
        return self._templar.template(task_vars[name]) if name in task_vars else None

    def batch_variables(self, task_vars: dict[str, Any]) -> Iterator[tuple[str, Callable[[str], Any]]]:
        """Each host of the batch, with what variable() would give if this task ran for it."""
        for variables in self.host_variables(task_vars, task_vars["ansible_play_batch"]):
            yield variables.host, variables

    def host_variables(self, task_vars: dict[str, Any], names: Iterable[str]) -> Iterator[HostVariables]:
        """hostvars will not do: it lacks role defaults and play variables."""
        manager, play = self._task.get_variable_manager(), self._task.get_play()
        # Ansible would build these lists anew for each host, at a cost that grows with the square of the fleet.
        lists = {key: task_vars[key] for key in _HOST_LISTS if key in task_vars}
        for name in names:
            host = manager._inventory.get_host(name)
            variables = manager.get_vars(play=play, host=host, task=self._task, _hosts=[name], _hosts_all=[name])
            variables.update(lists)
            yield HostVariables(name, variables, partial(self._templated, variables))

    def _templated(self, variables: dict[str, Any], value: Any) -> Any:
        return self._templar.copy_with_new_env(available_variables=variables).template(value)


def scratch_folder() -> Path:
    """Shared by all workers of one ansible-playbook command, and removed when it ends."""
    folder = Path(constants.DEFAULT_LOCAL_TMP) / "fleetclock"
    folder.mkdir(exist_ok=True)
    return folder


def say(text: str) -> None:
    """Prints lines as they are; a task's result would show a table quoted and folded."""
    Display().display(text)
