"""The roles' argument specs: the one home of each setting's name, type, choices and default."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, Mapping

import yaml

from ..collection import ROOT

# Every task runs in a new process, which reads the files again.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@lru_cache(maxsize=None)
def roles() -> tuple[str, ...]:
    return tuple(sorted(path.parents[1].name for path in ROOT.glob("roles/*/meta/argument_specs.yml")))


@lru_cache(maxsize=None)
def specs_of(role: str) -> Mapping[str, Mapping[str, Any]]:
    """The options of all of the role's entry points, by their full names."""
    entry_points = read_yaml(ROOT / "roles" / role / "meta/argument_specs.yml")["argument_specs"]
    return {name: spec for entry in entry_points.values() for name, spec in entry.get("options", {}).items()}


def role_of(name: str) -> str | None:
    """The role whose prefix the name has."""
    return next((role for role in roles() if name.startswith(f"{role}_")), None)


def is_secret(name: str, spec: Mapping[str, Any]) -> bool:
    """An operator's command, or a server's environment, may well hold a password."""
    return bool(spec.get("no_log")) or name.endswith(("_command", "_influxdb_settings"))


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), _LOADER)
