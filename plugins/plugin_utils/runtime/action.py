"""What all of the collection's action plugins share. Only this package uses ansible-core's private names."""

from __future__ import annotations

from functools import partial
from typing import Any, Collection, Generic, Iterable, Iterator, Mapping, NamedTuple, TypeVar, get_args

from ansible import constants, context
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.errors import FleetclockError
from ..settings.review import refusal, review
from ..settings.slips import cut_extra_vars
from ..settings.specs import roles
from ..settings.values import HostVariables, setting_of
from ..text.printing import printable
from .refusals import require_loaded, require_no_stepping, skipping_option
from .scratch import Scratch, Slot

Arguments = TypeVar("Arguments")
TaskResult = dict[str, object]

_HOST_LISTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts")


class NoArguments(NamedTuple):
    pass


class ControllerAction(ActionBase, Generic[Arguments]):
    """A subclass names the NamedTuple of its arguments in the brackets, and writes act().

    Only our own task files pass arguments. Settings are read from the variables.
    """

    _requires_connection = False
    # If true, act() is called only with settings that have passed their check.
    changes_hosts = False

    def act(self, arguments: Arguments) -> TaskResult:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> TaskResult:
        result = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        [kind] = get_args(self.__orig_bases__[0])
        try:
            if self.changes_hosts:
                self._require_checked_settings()
            return {**result, "changed": False, **self.act(kind(**self._task.args))}
        except FleetclockError as error:
            return {**result, "failed": True, "msg": str(error)}

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def shows_diff(self) -> bool:
        return bool(self._task.diff)

    @property
    def play_id(self) -> str:
        return str(self._task.get_play()._uuid)

    @property
    def forks(self) -> int:
        return int(self.task_vars.get("ansible_forks") or constants.DEFAULT_FORKS)

    @property
    def host_name(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def batch(self) -> list[str]:
        return [str(name) for name in self.task_vars["ansible_play_batch"]]

    @property
    def play_hosts(self) -> list[str]:
        """The hosts of all batches, those that have failed included."""
        return list(self.task_vars["ansible_play_hosts_all"])

    @property
    def inventory_sources(self) -> list[str]:
        return [str(source) for source in self.task_vars.get("ansible_inventory_sources") or ()]

    def inventory_addresses(self) -> dict[str, str]:
        """The address of every host, whatever the limit. Only the inventory's own lines count, which is quick."""
        return {name: _address(name, host.vars) for name, host in self._inventory.hosts.items()}

    def require_hosts_in_step(self) -> None:
        """Refuses a strategy under which each host would run the tasks that must run once."""
        strategy = str(self._task.get_play().strategy).rpartition(".")[2]
        if strategy.endswith(("free", "host_pinned")):
            raise FleetclockError(
                f"The hosts of a run must keep in step, and under the {strategy} strategy they do not. "
                "Use strategy: linear for this play. No host was touched."
            )

    def check_settings(self, *, changes_hosts: bool, whole_run: Collection[str] = ()) -> int:
        """Checks the command line, the inventory and the variables of the play's hosts, and returns their number.

        All hosts must agree on the variables in `whole_run`. Later batches of a `serial` play look again at their own
        hosts alone, whose variables may have been set since.
        """
        is_first = self._settings_passed.get() is None or self.batch[0] == self.task_vars["ansible_play_hosts"][0]
        names = self.play_hosts if is_first else self.batch
        # The implicit localhost only stands in for a missing inventory, and has no opinion beside real hosts.
        names = [name for name in names if not self._inventory.get_host(name).implicit] or names
        # A play with ignore_errors goes on after a refusal.
        was_checked = self._settings_passed.get()
        self._settings_passed.put(False)
        untouched = "No host was touched." if is_first else "No host of this batch was touched."
        warnings = self._review(names, changes_hosts, whole_run, untouched)
        self._settings_passed.put(True)
        if not was_checked:
            for text in warnings:
                warn(text)
        return len(names)

    def _review(self, names: list[str], changes_hosts: bool, whole_run: Collection[str], untouched: str) -> list[str]:
        """Returns the warnings, or raises a refusal that ends with the sentence `untouched`."""
        if changes_hosts and self._own_role:
            require_no_stepping()
        # First, since the words of a cut value, which may be secret, would be reported as unknown variables.
        if cut := list(cut_extra_vars(context.CLIARGS.get("extra_vars") or ())):
            raise refusal(cut, untouched)
        require_loaded(self._inventory)
        remarks = review(self.host_variables(names), self._own_role, changes_hosts=changes_hosts, whole_run=whole_run)
        if mistakes := [remark.text for remark in remarks if remark.stops]:
            raise refusal(mistakes, untouched)
        return [remark.text for remark in remarks]

    def _require_checked_settings(self) -> None:
        untouched, passed = "This host was not touched.", self._settings_passed.get()
        if passed:
            return
        if passed is not None:
            raise FleetclockError(f"The check of the settings failed. Correct what it names. {untouched}")
        if self._own_role and (option := skipping_option()):
            raise FleetclockError(
                f"{option} has skipped the check of the settings. Run the role {self._own_role} from its first task, "
                f"which is safe to do again. {untouched}"
            )
        # A `when` has skipped the first host, and with it the check that runs once.
        self._review([self.host_name], True, (), untouched)

    @property
    def _settings_passed(self) -> Slot[bool]:
        """How this role's check of the settings ended, in this play."""
        return Scratch.of_command().slot(f"settings {self.play_id} {self._own_role}", bool)

    @property
    def _own_role(self) -> str | None:
        """The role of this task, if it is one of ours."""
        name = self.task_vars.get("role_name")
        return str(name) if name in roles() else None

    def variable(self, name: str) -> Any:
        """One of this host's variables, templated; None if it is not set."""
        return self._templar.template(self.task_vars[name]) if name in self.task_vars else None

    def setting(self, name: str) -> Any:
        """One of this host's settings, converted to its type."""
        return setting_of(name, self.host_name, self.variable)

    def has_variable(self, name: str) -> bool:
        """Whether it is set for this host, even to null."""
        return name in self.task_vars

    def batch_variables(self) -> Iterator[tuple[str, HostVariables]]:
        """Each host of the batch, with what variable() would give if this task ran for it."""
        for variables in self.host_variables(self.batch):
            yield variables.host, variables

    def host_variables(self, names: Iterable[str]) -> Iterator[HostVariables]:
        """The variables that this task would see for each of those hosts. hostvars lacks the play's and the roles'."""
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


def say(text: str) -> None:
    """Prints lines as they are; a task's result would show a table quoted and folded."""
    Display().display(text)


def warn(text: str) -> None:
    Display().warning(printable(text))


def _address(name: str, variables: Mapping[str, object]) -> str:
    return f"{variables.get('ansible_host', name)}:{variables.get('ansible_port', '')}"
