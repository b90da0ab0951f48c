"""Those of a host's settings that are sent to it, named without their role's prefix."""

from __future__ import annotations

from typing import Callable, cast

from ...module_utils.profiling.options import ProfileOptions
from ..bench.request import BenchOptions
from .values import setting_of, settings_of


def bench_options(host: str, variable: Callable[[str], object]) -> BenchOptions:
    settings = {name: setting_of(f"timer_bench_{name}", host, variable) for name in BenchOptions.__annotations__}
    return cast(BenchOptions, settings)


def profile_options(host: str, variable: Callable[[str], object]) -> ProfileOptions:
    settings = settings_of("timer_profile", host, variable)
    return cast(ProfileOptions, {name: settings[name] for name in ProfileOptions.__annotations__})
