"""Checks the arguments for baking an image, then runs the module of the same name."""

from __future__ import annotations

from typing import NamedTuple

from ..module_utils.system.tree import Tree
from ..plugin_utils.collection import version
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.settings.images import image_folder, image_method


class Arguments(NamedTuple):
    root: str | None = None
    name: str | None = None
    persist: object = "cmdline"
    force: bool = False
    allow_local: bool = False


class ActionModule(HostAction[Arguments]):
    changes_hosts = True
    limits_its_calls = False

    def act(self, arguments: Arguments) -> TaskResult:
        resolved: dict[str, object] = {
            "name": arguments.name or "",
            "persist": image_method(arguments.persist),
            "force": arguments.force,
            "allow_local": arguments.allow_local,
            "controller": {"version": version(), "boot_id": Tree().boot_id()},
        }
        # A root that is given as null is a mistake, and must not come to mean the running system.
        if self.was_given("root"):
            resolved["root"] = image_folder(arguments.root, is_local=self.is_local)
        return self.run_module("clocksource_bake", resolved)
