"""Fails a host for what the closing step found. Ansible's own `fail` cannot make one unreachable."""

from __future__ import annotations

from typing import NamedTuple

from ..plugin_utils.runtime.action import ControllerAction, TaskResult


class Arguments(NamedTuple):
    message: str
    unreachable: bool


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        return {"unreachable" if arguments.unreachable else "failed": True, "msg": arguments.message}
