"""Checks the inventory and every host's settings, before any host is touched."""

from __future__ import annotations

from typing import NamedTuple

from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, scratch_folder
from ..plugin_utils.settings.run_wide import Occasion
from ..plugin_utils.text.printing import printable


class Arguments(NamedTuple):
    changes_hosts: bool
    judges: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        # With `serial`, the first batch answers for the whole play. Later ones look again only at their own hosts,
        # whose variables may have been set since.
        passed = scratch_folder() / f"settings-{self.task_id}"
        later = passed.exists()
        names = self.batch if later else self.play_hosts
        # The implicit localhost only stands in for a missing inventory, and has no opinion beside real hosts.
        names = [name for name in names if not self.is_implicit(name)] or names
        untouched = "No host of this batch was touched." if later else "No host was touched."
        try:
            warnings = self.check_settings(names, Occasion(*arguments), untouched)
        except FleetclockError:
            # A play with ignore_errors goes on.
            self.note_settings(passed=False)
            raise
        self.note_settings(passed=True)
        if not later:
            for warning in warnings:
                Display().warning(printable(warning))
        passed.touch()
        return {"hosts": len(names)}
