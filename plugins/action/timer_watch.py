"""Builds the check that suits a host, and has it installed or removed."""

from __future__ import annotations

import base64
from typing import Any, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.build.c_program import build_watch
from ..plugin_utils.build.cache import BuildCache
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.runtime.module_failure import module_failure
from ..plugin_utils.settings.values import settings_of


class Arguments(NamedTuple):
    # Whether a host without clocksource_root is an image's builder, and not a running host.
    builder: bool = False


class ActionModule(HostAction[Arguments]):
    changes_hosts = True
    limits_its_calls = False

    def act(self, arguments: Arguments) -> TaskResult:
        settings = settings_of("timer_watch", self.host_name, self.variable)
        where = {"root": self.image_folder() or ("/" if arguments.builder else None)}
        if settings["state"] == "absent":
            return self._call(**where, state="absent")
        asked = self._call(**where, state="query")
        cache = BuildCache(self.setting("timer_bench_cache_dir"))
        program = base64.b64encode(build_watch(cache, asked["build"]).read_bytes()).decode()
        done = self._call(**where, **settings, program=program)
        # The first call may have discovered the interpreter. The second one's arguments hold the whole program.
        return {**asked, **done, "invocation": {"module_args": {**where, **settings}}}

    def _call(self, **arguments: object) -> dict[str, Any]:
        result = self.run_module("timer_watch", arguments)
        if result.get("failed"):
            raise FleetclockError(module_failure(result))
        return result
