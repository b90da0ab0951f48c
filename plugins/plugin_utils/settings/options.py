"""Those of a host's settings that are sent to it, named without their role's prefix."""

from __future__ import annotations

from typing import Any, Callable

from ...module_utils.bench.request import OPTIONS
from ...module_utils.profiling.options import OPTIONS as PROFILE_OPTIONS
from .values import setting_of, settings_of

PREFIX = "timer_bench_"


def bench_options(host: str, variable: Callable[[str], object]) -> dict[str, Any]:
    return {name: setting_of(PREFIX + name, host, variable) for name in OPTIONS}


def profile_options(host: str, variable: Callable[[str], object]) -> dict[str, Any]:
    settings = settings_of("timer_profile", host, variable)
    return {name: settings[name] for name in PROFILE_OPTIONS}
