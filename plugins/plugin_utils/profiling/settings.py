"""Checking one host's timer_profile variables."""

from __future__ import annotations

from typing import Any, Callable

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils.errors import FleetclockError
from ...module_utils.profiling.options import OPTIONS, PREFIX, problems

_VALIDATOR = ArgumentSpecValidator({PREFIX + name: spec for name, spec in OPTIONS.items()})


def checked_options(host: str, variable: Callable[[str], Any]) -> dict[str, Any]:
    """The result has the names without the prefix."""
    given = {PREFIX + name: variable(PREFIX + name) for name in OPTIONS}
    result = _VALIDATOR.validate({name: value for name, value in given.items() if value is not None})
    options = {name: result.validated_parameters[PREFIX + name] for name in OPTIONS}
    found = list(result.error_messages) or problems(options)
    if found:
        raise FleetclockError(f"{'; '.join(found)}. Correct it for {host}. No host was touched.")
    return options
