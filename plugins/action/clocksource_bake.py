"""Checks the arguments for baking an image, then runs the module of the same name."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.system.tree import Tree
from ..plugin_utils.collection import version
from ..plugin_utils.runtime.action import ControllerAction
from ..plugin_utils.settings.images import image_folder, image_method


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "root": {"type": "str"},
        "name": {"type": "str"},
        "persist": {"type": "raw", "default": "cmdline"},
        "force": {"type": "bool", "default": False},
        "allow_local": {"type": "bool", "default": False},
    }
    _requires_connection = True

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        resolved = {
            "name": arguments["name"] or "",
            "persist": image_method(arguments["persist"]),
            "force": arguments["force"],
            "allow_local": arguments["allow_local"],
            "controller": {"version": version(), "boot_id": Tree().boot_id()},
        }
        # A root that is given as null is a mistake, and must not come to mean the running system.
        if "root" in self._task.args:
            resolved["root"] = image_folder(arguments["root"], is_local=self._connection.transport == "local")
        return dict(self._execute_module("fleetclock.timers.clocksource_bake", resolved, task_vars=task_vars))
