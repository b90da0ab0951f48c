"""Checks the arguments for editing a mounted image, then runs the module of the same name."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.controller_action import ControllerAction
from ..plugin_utils.switching.settings import persist_method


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
        root, persist = arguments["root"] or "", persist_method(arguments["persist"])
        if not root.strip():
            raise FleetclockError(
                "clocksource_root is empty. Name the image's folder, or leave it unset to change the running system."
            )
        if persist == "none" and arguments["state"] == "present":
            raise FleetclockError("An image has no running source, so clocksource_persist must be cmdline or unit.")
        if self._connection.transport == "local":
            # Local modules start in the playbook's folder, not in the operator's.
            root = os.path.abspath(os.path.expanduser(root))
        resolved = {**arguments, "root": root, "persist": "unit" if persist == "unit" else "cmdline"}
        return dict(self._execute_module("fleetclock.timers.clocksource_image", resolved, task_vars=task_vars))
