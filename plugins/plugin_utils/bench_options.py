"""Checking the timer_bench variables of every host, before any host is touched."""

from __future__ import annotations

from typing import Any, Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils.bench.jvms import ALL
from ..module_utils.bench.request import OPTIONS
from ..module_utils.errors import FleetclockError

PREFIX = "timer_bench_"
_VALIDATOR = ArgumentSpecValidator({PREFIX + name: spec for name, spec in OPTIONS.items()})


def checked_options(host: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """`variables` maps full variable names to their values. The result has the names without the prefix."""
    given = {name: value for name, value in variables.items() if value is not None}
    # What `-e timer_bench_languages=[c,java]` gives is text.
    for name in (f"{PREFIX}languages", f"{PREFIX}jvms"):
        if isinstance(given.get(name), str):
            given[name] = list(filter(None, (word.strip(" []'\"") for word in given[name].split(","))))
    # A JVM's flag can hold commas, so these are separated by spaces.
    if isinstance(given.get(f"{PREFIX}jvm_flags"), str):
        given[f"{PREFIX}jvm_flags"] = given[f"{PREFIX}jvm_flags"].split()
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
    if not all(entry == ALL or entry.startswith(("/", "~")) for entry in options["jvms"]):
        problems.append(f"each of {PREFIX}jvms must be the word {ALL}, or the full path of a JVM's home or bin/java")
    if not all(flag.startswith("-") for flag in options["jvm_flags"]):
        problems.append(f"each of {PREFIX}jvm_flags must start with a dash, as in --add-opens=VALUE")
    return problems
