"""What all of the collection's action plugins share."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable, ClassVar, Iterator

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from .watchdog import watched

_CLEANUP_SECONDS = 30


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
        return _templated(self._templar, task_vars, name)

    def batch_variables(self, task_vars: dict[str, Any]) -> Iterator[tuple[str, Callable[[str], Any]]]:
        """Each host of the batch, with what variable() would give if this task ran for it.

        hostvars will not do: it lacks role defaults and play variables.
        """
        manager, play = self._task.get_variable_manager(), self._task.get_play()
        for name in task_vars["ansible_play_batch"]:
            variables = manager.get_vars(play=play, host=manager._inventory.get_host(name), task=self._task)
            templar = self._templar.copy_with_new_env(available_variables=variables)
            yield name, partial(_templated, templar, variables)


def _templated(templar: Any, variables: dict[str, Any], name: str) -> Any:
    return templar.template(variables[name]) if name in variables else None


def scratch_folder() -> Path:
    """Shared by all workers of one ansible-playbook command, and removed when it ends."""
    folder = Path(constants.DEFAULT_LOCAL_TMP) / "fleetclock"
    folder.mkdir(exist_ok=True)
    return folder


def say(text: str) -> None:
    """Prints lines as they are; a task's result would show a table quoted and folded."""
    Display().display(text)
