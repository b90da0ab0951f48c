"""Checks every host's timer_bench variables, then builds the programs that they need."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.bench.request import OPTIONS
from ..plugin_utils.bench_options import PREFIX, checked_options
from ..plugin_utils.build.cache import BuildCache
from ..plugin_utils.build.programs import build_programs
from ..plugin_utils.controller_action import ControllerAction, say
from ..plugin_utils.watchdog import watched


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {"cache_dir": {"type": "str", "required": True}}

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        wanted, may_install = [], False
        for host, variable in self.batch_variables(task_vars):
            options = checked_options(host, {PREFIX + name: variable(PREFIX + name) for name in OPTIONS})
            wanted.append(options)
            # The controller gets a JDK only where it is itself a host that allows one.
            may_install |= options["install_tools"] and variable("ansible_connection") in (
                "local",
                "ansible.builtin.local",
            )
        if self._task.check_mode:
            return {"ansible_facts": {"timer_bench_programs": {}}}
        with watched(lambda spent: say(f"Building the programs, which are then cached: {spent} s so far")):
            programs = build_programs(BuildCache(arguments["cache_dir"]), wanted, may_install=may_install)
        return {"ansible_facts": {"timer_bench_programs": programs}}
