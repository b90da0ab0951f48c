"""Those of a host's timer_bench settings that are sent to it."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from ..module_utils.bench.request import OPTIONS
from .settings.values import setting_of

PREFIX = "timer_bench_"


def options_of(host: str, variable: Callable[[str], object]) -> dict[str, Any]:
    """The result has the names without the prefix."""
    return {name: setting_of(PREFIX + name, host, variable) for name in OPTIONS}


def checked_options(host: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The same, from a mapping of full variable names to their values."""
    return options_of(host, variables.get)
