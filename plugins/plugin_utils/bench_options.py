"""Checking the timer_bench variables of every host, before any host is touched."""

from __future__ import annotations

from typing import Any, Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils.bench.request import OPTIONS
from ..module_utils.errors import FleetclockError

PREFIX = "timer_bench_"
_VALIDATOR = ArgumentSpecValidator({PREFIX + name: spec for name, spec in OPTIONS.items()})


def checked_options(host: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """`variables` maps full variable names to their values. The result has the names without the prefix."""
    given = {name: value for name, value in variables.items() if value is not None}
    languages = given.get(f"{PREFIX}languages")
    if isinstance(languages, str):
        # What `-e timer_bench_languages=[c,java]` gives is text.
        given[f"{PREFIX}languages"] = [word.strip(" []'\"") for word in languages.split(",")]
    result = _VALIDATOR.validate(given)
    options = {name: result.validated_parameters[PREFIX + name] for name in OPTIONS}
    problems = list(result.error_messages) or _out_of_range(options)
    if problems:
        raise FleetclockError(f"{'; '.join(problems)}. Correct it for {host}. No host was touched.")
    return options


def _out_of_range(options: Mapping[str, Any]) -> list[str]:
    problems = [
        f"{PREFIX}{name} must not be negative"
        for name, spec in OPTIONS.items()
        if spec["type"] == "int" and options[name] < 0
    ]
    if not options["languages"]:
        problems.append(f"{PREFIX}languages is empty, and must name c, java or both")
    if not options["work_dir"].startswith(("/", "~")):
        problems.append(f"{PREFIX}work_dir must be an absolute path, or start with ~/")
    return problems
