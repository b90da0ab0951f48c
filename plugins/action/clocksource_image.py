"""Checks the arguments for editing a mounted image, then runs the module of the same name."""

from __future__ import annotations

from typing import NamedTuple

from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.settings.images import image_folder, image_method


class Arguments(NamedTuple):
    root: str | None = None
    name: str | None = None
    state: str = "present"
    persist: object = "cmdline"
    force: bool = False


class ActionModule(HostAction[Arguments]):
    changes_hosts = True
    limits_its_calls = False

    def act(self, arguments: Arguments) -> TaskResult:
        root = image_folder(arguments.root, is_local=self.is_local)
        persist = image_method(arguments.persist) if arguments.state == "present" else "cmdline"
        resolved = {**arguments._asdict(), "root": root, "persist": persist}
        return self.run_module("clocksource_image", resolved)
