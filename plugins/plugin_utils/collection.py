"""Where the collection is, which release it is, and the Python libraries that it needs on the controller."""

from __future__ import annotations

import importlib
import json
import shlex
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

import yaml

from ..module_utils.errors import FleetclockError

ROOT = Path(__file__).resolve().parents[2]


@cache
def version() -> str:
    # Installing a collection replaces galaxy.yml with MANIFEST.json.
    manifest = ROOT / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_bytes())["collection_info"]["version"])
    return str(yaml.safe_load((ROOT / "galaxy.yml").read_bytes())["version"])


def require_library(name: str) -> ModuleType:
    """Imports a library, or says how to install it."""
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
