"""Those of a host's timer_profile settings that are sent to it."""

from __future__ import annotations

from typing import Any, Callable

from ...module_utils.profiling.options import OPTIONS
from ..settings.values import settings_of


def checked_options(host: str, variable: Callable[[str], Any]) -> dict[str, Any]:
    """The result has the names without the prefix."""
    settings = settings_of("timer_profile", host, variable)
    return {name: settings[name] for name in OPTIONS}
