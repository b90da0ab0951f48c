"""Builds the Java benchmark's jar and JNI library, JMH, and the C program that hyperfine times."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...module_utils.errors import FleetclockError
from ...module_utils.system.process import ProgramFailed, run_program
from ..bench.java_steps import JAR, jni_library
from ..bench.references import CALLS_SOURCE, JMH_JAR, calls_program
from ..shell.tools import ToolMissing, find_tool
from .c_program import cross_build
from .cache import BUILD_SECONDS, SOURCES, BuildCache, CannotBuild, members_of, write_zip

_MANIFEST = b"Manifest-Version: 1.0\r\nMain-Class: fleetclock.Main\r\n\r\n"

_CALLS = SOURCES / "hyperfine/calls.c"


def build_jar(cache: BuildCache, *, may_install: bool) -> Path:
    sources = sorted((SOURCES / "java/src").rglob("*.java"))

    def make(output: Path) -> None:
        classes = output.with_name("classes")
        classes.mkdir()
        try:
            javac = find_tool("javac", may_install=may_install)
            # JDK 8 has no --release, needs none, and alone prints its version on the error stream.
            release = ["--release", "8"] if "javac" in run_program([javac, "-version"], seconds=60) else []
            command = [javac, *release, "-encoding", "UTF-8", "-nowarn", "-d", str(classes), *map(str, sources)]
            run_program(command, seconds=BUILD_SECONDS)
        except (ToolMissing, ProgramFailed) as error:
            raise CannotBuild(f"the controller cannot build the Java benchmark: {error}") from error
        write_zip(output, {"META-INF/MANIFEST.MF": _MANIFEST, **members_of(classes, list(classes.rglob("*.class")))})

    return cache.get(JAR, inputs=sources, recipe=[JAR], make=make)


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
