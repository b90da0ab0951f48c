"""Building what goes with the Java benchmark: its JNI library, JMH, and the C program that hyperfine times."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...module_utils.bench.hyperfine import CALLS_SOURCE, calls_program
from ...module_utils.bench.java_steps import jni_library
from ...module_utils.bench.jmh import JMH_JAR
from ...module_utils.errors import FleetclockError
from ...module_utils.system.process import run_program
from .c_program import cross_build
from .cache import BUILD_SECONDS, SOURCES, BuildCache, CannotBuild

_CALLS = SOURCES / "hyperfine/calls.c"


def build_jni_library(cache: BuildCache, architecture: str) -> Path:
    source = SOURCES / "java/native/clocks.c"
    return _build_optional(cache, jni_library(architecture), architecture, source, "-shared", "-fPIC")


def build_calls_program(cache: BuildCache, architecture: str) -> Path:
    return _build_optional(cache, calls_program(architecture), architecture, _CALLS)


def copy_calls_source(cache: BuildCache) -> Path:
    return cache.get(CALLS_SOURCE, inputs=[_CALLS], recipe=[], make=lambda output: shutil.copyfile(_CALLS, output))


def build_jmh(cache: BuildCache) -> Path:
    project = SOURCES / "java/jmh"

    def make(output: Path) -> None:
        maven = shutil.which("mvn")
        if not maven:
            raise CannotBuild("the controller has no mvn on PATH to build JMH with; install Maven there")
        target = output.with_name("target")
        command = [maven, "--batch-mode", "--quiet", "--file", str(project), f"-Doutput={target}", "package"]
        try:
            run_program(command, seconds=BUILD_SECONDS, cwd=output.parent)
        except FleetclockError as error:
            raise CannotBuild(f"the controller cannot build JMH, which comes from Maven Central: {error}") from error
        (target / JMH_JAR).replace(output)

    return cache.get(JMH_JAR, inputs=[project / "pom.xml", *project.glob("src/**/*.java")], recipe=[], make=make)


def _build_optional(cache: BuildCache, name: str, architecture: str, source: Path, *flags: str) -> Path:
    try:
        return cross_build(cache, name, architecture, ["-O2", "-g0", *flags, source.name], [source], source.parent)
    except FleetclockError as error:
        raise CannotBuild(f"the controller cannot build {name}: {error}") from error
