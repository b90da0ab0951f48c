"""What all of the collection's action plugins share."""

from __future__ import annotations

import importlib
import shlex
import sys
from types import ModuleType
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from .collection import ROOT


class ControllerAction(ActionBase):
    """Subclasses set ARGUMENT_SPEC and write act(). Those that reach the host set _requires_connection."""

    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {}
    _requires_connection = False

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(argument_spec=self.ARGUMENT_SPEC)
        try:
            return {**result, "changed": False, **self.act(arguments, task_vars or {})}
        except FleetclockError as error:
            return {**result, "failed": True, "msg": str(error)}


def say(text: str) -> None:
    """Prints lines as they are; a task's result would show a table quoted and folded."""
    Display().display(text)


def require_library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise missing_library(name) from error


def missing_library(name: str) -> FleetclockError:
    command = shlex.join([sys.executable, "-m", "pip", "install", "-r", str(ROOT / "requirements.txt")])
    return FleetclockError(f"The controller lacks the Python library {name}. Install it with: {command}")
