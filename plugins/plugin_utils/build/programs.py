"""Which programs a run needs, built once for all of its hosts."""

from __future__ import annotations

import hashlib
from functools import partial
from pathlib import Path
from typing import Callable, Iterable, Mapping

from ...module_utils.facts.userland import ARCHITECTURES
from ..bench import c_steps, java_steps, references
from ..bench.request import BenchOptions, Program
from . import java_program
from .c_program import build_c, pack_c_sources
from .cache import BuildCache, CannotBuild

Builder = Callable[[BuildCache], Path]


def build_programs(cache: BuildCache, host_options: Iterable[BenchOptions], *, may_install: bool) -> dict[str, Program]:
    """Builds all that the hosts' options need. `may_install` allows installing a tool on the controller."""
    builders: dict[str, Builder] = {}
    for options in host_options:
        builders.update(_builders(options, may_install=may_install))
    return {name: _built(builder, cache) for name, builder in builders.items()}


class WithMusl(dict[str, Program]):
    """The built programs, and their builds for musl, which are made when a host first asks, as few do."""

    def __init__(self, programs: Mapping[str, Program], cache_dir: Callable[[], str]) -> None:
        super().__init__(programs)
        self._cache_dir = cache_dir

    def __missing__(self, name: str) -> Program:
        builders = _c_builders([f"{architecture}-musl" for architecture in ARCHITECTURES], with_calls=True)
        self[name] = _built(builders[name], BuildCache(self._cache_dir()))
        return self[name]


def _builders(options: BenchOptions, *, may_install: bool) -> dict[str, Builder]:
    """What one host's options need. Only the profiles that run a program pay for building it."""
    builders: dict[str, Builder] = {}
    is_full = options["profile"] == "full"
    if "c" in options["languages"] and options["build"] == "host":
        builders[c_steps.SOURCES] = pack_c_sources
        if is_full:
            builders[references.CALLS_SOURCE] = java_program.copy_calls_source
    elif "c" in options["languages"]:
        builders.update(_c_builders(ARCHITECTURES, with_calls=is_full))
    if "java" in options["languages"]:
        builders[java_steps.JAR] = partial(java_program.build_jar, may_install=may_install)
        if options["profile"] != "smoke":
            for build in ARCHITECTURES:
                builders[java_steps.jni_library(build)] = partial(java_program.build_jni_library, architecture=build)
        if is_full:
            builders[references.JMH_JAR] = java_program.build_jmh
    return builders


def _c_builders(builds: Iterable[str], *, with_calls: bool) -> dict[str, Builder]:
    builders: dict[str, Builder] = {}
    for build in builds:
        builders[c_steps.program_name(build)] = partial(build_c, architecture=build)
        if with_calls:
            builders[references.calls_program(build)] = partial(java_program.build_calls_program, architecture=build)
    return builders


def _built(builder: Builder, cache: BuildCache) -> Program:
    try:
        path = builder(cache)
    except CannotBuild as reason:
        return {"unavailable": str(reason)}
    return {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
