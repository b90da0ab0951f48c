"""Has the module of the same name edit an image's boot files, by the host's settings, and says what it got."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..module_utils.boot.unit import AUTO
from ..module_utils.errors import FleetclockError
from ..module_utils.system.tree import Tree
from ..plugin_utils.collection import version
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.text.printing import printable, wrapped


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
        name = self.setting("clocksource_name")
        options = {
            "goal": goal,
            "root": self.image_folder(),
            "name": name,
            "persist": persist,
            "force": self.setting("clocksource_force"),
            "tool_version": version(),
            "refused_boot_id": None if self.setting("clocksource_allow_local") else Tree().boot_id(),
        }
        edited = self.run_module("clocksource_image", options)
        if edited.get("failed"):
            return edited
        if goal == "revert":
            self._tell("fleetclock's choice of clocksource", edited["changed"], edited["paths"], is_removal=True)
        else:
            self._tell(_choice(name, persist), edited["changed"], edited["paths"])
        if goal != "bake" or not self.has_variable("timer_watch_state"):
            return edited

        watch = self.run_action("fleetclock.timers.timer_watch", builder=True)
        if watch.get("failed"):
            return watch
        is_removal = self.setting("timer_watch_state") == "absent"
        self._tell("the watch", watch["changed"], watch["paths"], is_removal=is_removal)
        return {
            **edited,
            "changed": edited["changed"] or watch["changed"],
            "paths": [*edited["paths"], *watch["paths"]],
            "diff": [*edited["diff"], *watch.get("diff", [])],
        }

    def _tell(self, what: str, changed: bool, paths: list[str], *, is_removal: bool = False) -> None:
        """Says what the image got or lost, and in which of its files."""
        if not changed:
            verb = "does not have" if is_removal else "already has"
        elif self.check_mode:
            verb = "would lose" if is_removal else "would get"
        else:
            verb = "lost" if is_removal else "got"
        folder = self.image_folder()
        image = f"The image in {folder}" if folder else "The image"
        lines = [printable(f"{self.host_name}: {image} {verb} {what}.")]
        if paths:
            lines += wrapped(f"Files: {', '.join(paths)}", "  ")
        say_last("\n".join(lines))


def _choice(name: str, persist: str) -> str:
    if name == AUTO:
        return "a unit that picks the clocksource for the platform at each boot"
    if persist == "unit":
        return f"a unit that selects {name} at each boot"
    return f"clocksource={name} on the kernel's command line"
