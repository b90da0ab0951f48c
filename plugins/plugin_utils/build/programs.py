"""Which programs a run needs, built once for all of its hosts."""

from __future__ import annotations

import hashlib
from functools import partial
from pathlib import Path
from typing import Callable, Iterable, Mapping

from ...module_utils.bench import c_steps, hyperfine, java_steps, jmh
from ...module_utils.bench.options import BenchOptions
from ...module_utils.bench.request import Program
from ...module_utils.facts.userland import ARCHITECTURES
from . import java_extras
from .c_program import build_c, pack_c_sources
from .cache import BuildCache, CannotBuild
from .java_program import build_jar

Builder = Callable[[BuildCache], Path]


def build_programs(cache: BuildCache, host_options: Iterable[BenchOptions], *, may_install: bool) -> dict[str, Program]:
    """`may_install` is about the controller."""
    builders: dict[str, Builder] = {}
    for options in host_options:
        builders.update(_builders(options, may_install=may_install))
    return {name: _built(builder, cache) for name, builder in builders.items()}


class WithMusl(dict[str, Program]):
    """Few fleets have a host with musl, so those builds are made when one first asks."""

    def __init__(self, programs: Mapping[str, Program], cache_dir: Callable[[], str]) -> None:
        super().__init__(programs)
        self._cache_dir = cache_dir

    def __missing__(self, name: str) -> Program:
        kinds = ((c_steps.program_name, build_c), (hyperfine.calls_program, java_extras.build_calls_program))
        builds = [f"{architecture}-musl" for architecture in ARCHITECTURES]
        builders = {named(build): partial(make, architecture=build) for named, make in kinds for build in builds}
        self[name] = _built(builders[name], BuildCache(self._cache_dir()))
        return self[name]


def _builders(options: BenchOptions, *, may_install: bool) -> dict[str, Builder]:
    builders: dict[str, Builder] = {}
    if "c" in options["languages"] and options["build"] == "host":
        builders[c_steps.SOURCES] = pack_c_sources
    elif "c" in options["languages"]:
        for architecture in ARCHITECTURES:
            builders[c_steps.program_name(architecture)] = partial(build_c, architecture=architecture)
    if "java" in options["languages"]:
        builders[java_steps.JAR] = partial(build_jar, may_install=may_install)
    return {**builders, **_extra_builders(options)}


def _extra_builders(options: BenchOptions) -> dict[str, Builder]:
    """Only the profiles that run them pay for them."""
    builders: dict[str, Builder] = {}
    c, java = ("c" in options["languages"], "java" in options["languages"])
    full, on_host = options["profile"] == "full", options["build"] == "host"
    for architecture in ARCHITECTURES:
        if java and options["profile"] != "smoke":
            library = java_steps.jni_library(architecture)
            builders[library] = partial(java_extras.build_jni_library, architecture=architecture)
        if c and full and not on_host:
            program = hyperfine.calls_program(architecture)
            builders[program] = partial(java_extras.build_calls_program, architecture=architecture)
    if c and full and on_host:
        builders[hyperfine.CALLS_SOURCE] = java_extras.copy_calls_source
    if java and full:
        builders[jmh.JMH_JAR] = java_extras.build_jmh
    return builders


def _built(builder: Builder, cache: BuildCache) -> Program:
    try:
        path = builder(cache)
    except CannotBuild as reason:
        return {"unavailable": str(reason)}
    return {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
