"""Python libraries that only some playbooks need."""

from __future__ import annotations

import importlib
import shlex
import sys
from types import ModuleType

from ..module_utils.errors import FleetclockError
from .collection import ROOT


def require_library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise missing_library(name) from error


def missing_library(name: str) -> FleetclockError:
    command = shlex.join([sys.executable, "-m", "pip", "install", "-r", str(ROOT / "requirements.txt")])
    return FleetclockError(f"The controller lacks the Python library {name}. Install it with: {command}")
