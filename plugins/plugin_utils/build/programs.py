"""Which programs a run needs, built once for all of its hosts."""

from __future__ import annotations

import hashlib
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping

from ...module_utils.bench import c_steps, java_steps
from .c_program import build_c, pack_c_sources
from .cache import BuildCache, CannotBuild
from .java_program import build_jar

Builder = Callable[[BuildCache], Path]


def build_programs(
    cache: BuildCache, host_options: Iterable[Mapping[str, Any]], *, may_install: bool
) -> dict[str, dict[str, str]]:
    """Each program's `path` and `sha256`, or why it is `unavailable`. `may_install` is about the controller."""
    builders: dict[str, Builder] = {}
    for options in host_options:
        builders.update(_builders(options, may_install=may_install))
    return {name: _built(builder, cache) for name, builder in builders.items()}


def _builders(options: Mapping[str, Any], *, may_install: bool) -> dict[str, Builder]:
    builders: dict[str, Builder] = {}
    if "c" in options["languages"] and options["build"] == "host":
        builders[c_steps.SOURCES] = pack_c_sources
    elif "c" in options["languages"]:
        for architecture in c_steps.ARCHITECTURES:
            builders[c_steps.program_name(architecture)] = partial(build_c, architecture=architecture)
    if "java" in options["languages"]:
        builders[java_steps.JAR] = partial(build_jar, may_install=may_install)
    return builders


def _built(builder: Builder, cache: BuildCache) -> dict[str, str]:
    try:
        path = builder(cache)
    except CannotBuild as reason:
        return {"unavailable": str(reason)}
    return {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
