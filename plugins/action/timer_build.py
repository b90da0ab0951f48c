"""Builds the programs that the hosts of a batch need."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.build.cache import BuildCache
from ..plugin_utils.build.programs import build_programs
from ..plugin_utils.runtime.action import ControllerAction, say
from ..plugin_utils.runtime.watchdog import watched
from ..plugin_utils.settings.options import bench_options
from ..plugin_utils.settings.values import setting_of


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "cache_dir": {"type": "str", "required": True},
        "as_fact": {"type": "bool", "default": True},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        wanted, may_install, sampling = [], False, False
        for host, variable in self.batch_variables(task_vars):
            options = bench_options(host, variable)
            wanted.append(options)
            sampling |= setting_of("timer_bench_sample", host, variable) > 0
            # The controller gets a JDK only where it is itself a host that allows one.
            may_install |= options["install_tools"] and variable("ansible_connection") in (
                "local",
                "ansible.builtin.local",
            )
        programs = {}
        if not self._task.check_mode:
            with watched(lambda spent: say(f"Building the programs, which are then cached: {spent} s so far")):
                programs = build_programs(BuildCache(arguments["cache_dir"]), wanted, may_install=may_install)
        fact = {"ansible_facts": {"timer_bench_programs": programs}} if arguments["as_fact"] else {}
        return {"programs": programs, "sampling": sampling, **fact}
