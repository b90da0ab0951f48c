"""Checks the inventory and every host's settings, before any host is touched."""

from __future__ import annotations

from typing import Any, ClassVar

from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from ..plugin_utils.runtime.action import ControllerAction, scratch_folder
from ..plugin_utils.runtime.inventory_sources import require_loaded
from ..plugin_utils.settings.review import review
from ..plugin_utils.settings.run_wide import Occasion
from ..plugin_utils.text.printing import printable

_REFUSALS_SHOWN = 20


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "changes_hosts": {"type": "bool", "required": True},
        "judges": {"type": "bool", "default": False},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        inventory = self._task.get_variable_manager()._inventory
        require_loaded(inventory)
        # With `serial`, the first batch answers for the whole play. Later ones look again only at their own hosts,
        # whose variables may have been set since.
        passed = scratch_folder() / f"settings-{self._task._uuid}"
        later = passed.exists()
        names = task_vars["ansible_play_batch" if later else "ansible_play_hosts_all"]
        # The implicit localhost only stands in for a missing inventory, and has no opinion beside real hosts.
        names = [name for name in names if not inventory.get_host(name).implicit] or names
        remarks = review(self.host_variables(task_vars, names), task_vars.get("role_name"), Occasion(**arguments))
        for remark in remarks:
            if not remark.stops and not later:
                Display().warning(printable(remark.text))
        refusals = [printable(remark.text) for remark in remarks if remark.stops]
        if refusals:
            more = len(refusals) - _REFUSALS_SHOWN
            rest = [f"... and {more} more."] if more > 0 else []
            untouched = "No host of this batch was touched." if later else "No host was touched."
            raise FleetclockError("\n".join([*refusals[:_REFUSALS_SHOWN], *rest, untouched]))
        passed.touch()
        return {"hosts": len(names)}
