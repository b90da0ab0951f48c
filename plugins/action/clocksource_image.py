"""Has the module of the same name edit an image's boot files, by the host's settings."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.system.tree import Tree
from ..plugin_utils.collection import version
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction


class Arguments(NamedTuple):
    goal: Literal["tune", "revert", "bake"]


class ActionModule(HostAction[Arguments]):
    changes_hosts = True
    limits_its_calls = False

    def act(self, arguments: Arguments) -> TaskResult:
        goal, persist = arguments.goal, self.setting("clocksource_persist")
        if self.setting("clocksource_state") == "absent":
            if goal == "bake":
                raise FleetclockError(
                    "bake only adds, and clocksource_state is absent. To undo a bake, run the revert playbook with "
                    "clocksource_root."
                )
            goal = "revert"
        if persist == "none" and goal != "revert":
            raise FleetclockError("An image has no running source, so clocksource_persist must be cmdline or unit.")
        options = {
            "goal": goal,
            "root": self.image_folder(),
            "name": self.setting("clocksource_name"),
            "persist": persist,
            "force": self.setting("clocksource_force"),
            "tool_version": version(),
            "refused_boot_id": None if self.setting("clocksource_allow_local") else Tree().boot_id(),
        }
        return self.run_module("clocksource_image", options)
