"""The timer_results variables, for code that runs where that role's defaults are not loaded."""

from __future__ import annotations

from functools import cache
from typing import Any, Callable

import yaml

from .collection import ROOT


def results_setting(variable: Callable[[str], object], name: str) -> Any:
    """The host's timer_results_<name>, or else the role's default."""
    value = variable(f"timer_results_{name}")
    return _defaults()[f"timer_results_{name}"] if value is None else value


@cache
def _defaults() -> dict[str, Any]:
    return dict(yaml.safe_load((ROOT / "roles/timer_results/defaults/main.yml").read_bytes()))
