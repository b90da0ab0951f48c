"""Checks the inventory and every host's settings, for a playbook that changes hosts and makes no run."""

from __future__ import annotations

from ..plugin_utils.runtime.action import ControllerAction, NoArguments, TaskResult


class ActionModule(ControllerAction[NoArguments]):
    def act(self, arguments: NoArguments) -> TaskResult:
        return {"hosts": self.check_settings(changes_hosts=True)}
