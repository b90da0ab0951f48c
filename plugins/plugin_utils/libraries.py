"""Imports the controller's Python libraries when they are needed, and says how to install one that is missing."""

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
    package = name.split(".")[0].replace("_", "-")
    # Not the whole of requirements.txt, which would also replace the user's own ansible-core.
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line.startswith(f"{package}==")]
    # A library whose pin depends on Python's version has several lines.
    wanted = pins[0] if len(pins) == 1 else package
    command = shlex.join([sys.executable, "-m", "pip", "install", wanted])
    return FleetclockError(f"The controller lacks the Python library {package}. Install it with: {command}")
