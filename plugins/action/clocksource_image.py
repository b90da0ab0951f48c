"""Checks the arguments for editing a mounted image, then runs the module of the same name."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.runtime.action import ControllerAction
from ..plugin_utils.settings.images import image_folder, image_method


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "root": {"type": "str"},
        "name": {"type": "str"},
        "state": {"type": "str", "default": "present"},
        "persist": {"type": "raw", "default": "cmdline"},
        "force": {"type": "bool", "default": False},
    }
    _requires_connection = True

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        root = image_folder(arguments["root"], is_local=self._connection.transport == "local")
        persist = image_method(arguments["persist"]) if arguments["state"] == "present" else "cmdline"
        resolved = {**arguments, "root": root, "persist": persist}
        return dict(self._execute_module("fleetclock.timers.clocksource_image", resolved, task_vars=task_vars))
