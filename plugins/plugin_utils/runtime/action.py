"""What all of the collection's action plugins share. Only this package uses ansible-core's private names."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Generic, Iterable, Iterator, Mapping, TypeVar, get_args

from ansible import constants, context
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.errors import FleetclockError
from ..settings.cut_values import cut_extra_vars
from ..settings.host_variables import HostVariables
from ..settings.review import refusal, review
from ..settings.run_wide import Occasion
from ..settings.specs import roles
from ..text.printing import printable
from .arguments import argument_spec
from .inventory_sources import require_loaded
from .partial_runs import require_no_stepping, skipping_option

Arguments = TypeVar("Arguments")
TaskResult = dict[str, object]

_HOST_LISTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts")


class ControllerAction(ActionBase, Generic[Arguments]):
    """A subclass names the NamedTuple of its arguments in the brackets, and writes act()."""

    _requires_connection = False
    # If true, act() is called only with settings that have passed their check.
    changes_hosts = False

    def act(self, arguments: Arguments) -> TaskResult:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> TaskResult:
        result = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        [kind] = get_args(self.__orig_bases__[0])
        _validation, arguments = self.validate_argument_spec(argument_spec=argument_spec(kind))
        try:
            if self.changes_hosts:
                self._require_checked_settings()
            return {**result, "changed": False, **self.act(kind(**arguments))}
        except FleetclockError as error:
            return {**result, "failed": True, "msg": str(error)}

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def shows_diff(self) -> bool:
        return bool(self._task.diff)

    @property
    def task_id(self) -> str:
        """The same in every batch of a play."""
        return str(self._task._uuid)

    @property
    def play_id(self) -> str:
        return str(self._task.get_play()._uuid)

    @property
    def forks(self) -> int:
        return int(self.task_vars.get("ansible_forks") or constants.DEFAULT_FORKS)

    @property
    def strategy(self) -> str:
        return str(self._task.get_play().strategy).rpartition(".")[2]

    @property
    def host_name(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def batch(self) -> list[str]:
        return [str(name) for name in self.task_vars["ansible_play_batch"]]

    @property
    def play_hosts(self) -> list[str]:
        """Of all batches, those that have failed included."""
        return list(self.task_vars["ansible_play_hosts_all"])

    @property
    def inventory_sources(self) -> list[str]:
        return [str(source) for source in self.task_vars.get("ansible_inventory_sources") or ()]

    def inventory_addresses(self) -> dict[str, str]:
        """Of all hosts, whatever the limit. Only the inventory's own lines count: templating them all would be slow."""
        return {name: _address(name, host.vars) for name, host in self._inventory.hosts.items()}

    def was_given(self, argument: str) -> bool:
        """Even as null."""
        return argument in self._task.args

    def check_settings(self, names: Iterable[str], occasion: Occasion, untouched: str) -> list[str]:
        """Checks the command line, the inventory and these hosts' variables. Returns the warnings, or raises.

        A refusal ends with the sentence `untouched`.
        """
        if occasion.changes_hosts and self._own_role:
            require_no_stepping()
        # First, since the words of a cut value, which may be secret, would be reported as unknown variables.
        if cut := list(cut_extra_vars(context.CLIARGS.get("extra_vars") or ())):
            raise refusal(cut, untouched)
        require_loaded(self._inventory)
        remarks = review(self.host_variables(names), self._own_role, occasion)
        if mistakes := [remark.text for remark in remarks if remark.stops]:
            raise refusal(mistakes, untouched)
        return [remark.text for remark in remarks]

    def note_settings(self, *, passed: bool) -> None:
        """Tells the later tasks of this role, in this play, how its check of the settings ended."""
        self._settings_note.write_text("passed" if passed else "failed")

    def _require_checked_settings(self) -> None:
        untouched = "This host was not touched."
        if self._settings_note.exists():
            if self._settings_note.read_text() != "passed":
                raise FleetclockError(f"The check of the settings failed. Correct what it names. {untouched}")
        elif self._own_role and (option := skipping_option()):
            raise FleetclockError(
                f"{option} has skipped the check of the settings. Run the role {self._own_role} from its first task, "
                f"which is safe to do again. {untouched}"
            )
        else:
            # The module is used by itself, or a `when` has skipped the first host, and with it the run_once check.
            self.check_settings([self.host_name], Occasion(changes_hosts=True), untouched)

    @property
    def _settings_note(self) -> Path:
        return scratch_folder() / f"settings-of-{self.play_id}-{self._own_role}"

    @property
    def _own_role(self) -> str | None:
        """The role of this task, if it is one of ours."""
        name = self.task_vars.get("role_name")
        return str(name) if name in roles() else None

    def is_implicit(self, name: str) -> bool:
        """The localhost that stands in for a missing inventory."""
        return bool(self._inventory.get_host(name).implicit)

    def variable(self, name: str) -> Any:
        """One of this host's variables, templated; None if it is not set."""
        return self._templar.template(self.task_vars[name]) if name in self.task_vars else None

    def batch_variables(self) -> Iterator[tuple[str, HostVariables]]:
        """Each host of the batch, with what variable() would give if this task ran for it."""
        for variables in self.host_variables(self.batch):
            yield variables.host, variables

    def host_variables(self, names: Iterable[str]) -> Iterator[HostVariables]:
        """hostvars will not do: it lacks role defaults and play variables."""
        manager, play = self._task.get_variable_manager(), self._task.get_play()
        # Ansible would build these lists anew for each host, at a cost that grows with the square of the fleet.
        lists = {key: self.task_vars[key] for key in _HOST_LISTS if key in self.task_vars}
        for name in names:
            host = self._inventory.get_host(name)
            variables = manager.get_vars(play=play, host=host, task=self._task, _hosts=[name], _hosts_all=[name])
            variables.update(lists)
            yield HostVariables(name, variables, partial(self._templated, variables))

    @property
    def _inventory(self) -> Any:
        return self._task.get_variable_manager()._inventory

    def _templated(self, variables: Mapping[str, object], value: object) -> Any:
        return self._templar.copy_with_new_env(available_variables=variables).template(value)


def scratch_folder() -> Path:
    """Shared by all workers of one ansible-playbook command, and removed when it ends."""
    folder = Path(constants.DEFAULT_LOCAL_TMP) / "fleetclock"
    folder.mkdir(exist_ok=True)
    return folder


def say(text: str) -> None:
    """Prints lines as they are; a task's result would show a table quoted and folded."""
    Display().display(text)


def warn(text: str) -> None:
    Display().warning(printable(text))


def _address(name: str, variables: Mapping[str, object]) -> str:
    return f"{variables.get('ansible_host', name)}:{variables.get('ansible_port', '')}"
