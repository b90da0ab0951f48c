"""Builds the programs that the hosts of a batch need."""

from __future__ import annotations

from typing import NamedTuple

from ..plugin_utils.build.cache import BuildCache
from ..plugin_utils.build.programs import build_programs
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.watchdog import watched
from ..plugin_utils.settings.options import bench_options
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    cache_dir: str
    as_fact: bool = True


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        wanted, may_install, sampling = [], False, False
        for host, variable in self.batch_variables():
            options = bench_options(host, variable)
            wanted.append(options)
            sampling |= setting_of("timer_bench_sample", host, variable) > 0
            # The controller gets a JDK only where it is itself a host that allows one.
            may_install |= options["install_tools"] and variable("ansible_connection") in (
                "local",
                "ansible.builtin.local",
            )
        programs = {}
        if not self.check_mode:
            with watched(lambda spent: say(f"Building the programs, which are then cached: {spent} s so far")):
                programs = build_programs(BuildCache(arguments.cache_dir), wanted, may_install=may_install)
        fact = {"ansible_facts": {"timer_bench_programs": programs}} if arguments.as_fact else {}
        return {"programs": programs, "sampling": sampling, **fact}
