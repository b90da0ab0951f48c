"""Building the Java benchmark's jar."""

from __future__ import annotations

from pathlib import Path

from ...module_utils.bench.java_steps import JAR
from ...module_utils.system.process import ProgramFailed, run_program
from ...module_utils.system.tools import ToolMissing, find_tool
from .cache import BUILD_SECONDS, SOURCES, BuildCache, CannotBuild, members_of, write_zip

_MANIFEST = b"Manifest-Version: 1.0\r\nMain-Class: fleetclock.Main\r\n\r\n"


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
