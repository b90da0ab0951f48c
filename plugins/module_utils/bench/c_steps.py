"""Running the C benchmark on a host."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Iterator, Mapping

from ..errors import FleetclockError
from ..facts.host import libc
from ..system.process import run_program
from ..system.tree import Tree
from .counter_context import with_counter_context
from .request import Output, Request, Step, parse_output
from .work_dir import explained

ARCHITECTURES = ("x86_64", "aarch64")
SOURCES = "fleetclock-bench-sources.zip"
COMPILER_FLAGS = ("-std=gnu11", "-O2", "-pthread", "-Iinclude")
_COMPILE_SECONDS = 600


def program_name(architecture: str) -> str:
    return f"fleetclock-bench-{architecture}"


def compiler_arguments(folder: Path, output: Path) -> list[str]:
    """The same for the controller's cross-compiler and a host's cc. `folder` is laid out as bench-src/c."""
    sources = [str(path.relative_to(folder)) for path in sorted(folder.glob("src/*.c"))]
    return [*COMPILER_FLAGS, *sources, "-lm", "-o", str(output)]


def c_program(request: Request) -> str:
    """What this host needs from the controller in order to run the C benchmark."""
    if request.options["build"] == "host":
        return SOURCES
    architecture = os.uname().machine
    if architecture not in ARCHITECTURES or libc(Tree()) == "musl":
        raise FleetclockError(
            f"The controller builds for glibc on {' and '.join(ARCHITECTURES)}, and this host has "
            f"{libc(Tree())} on {architecture}. Set timer_bench_build: host."
        )
    return program_name(architecture)


def executable(request: Request, paths: Mapping[str, Path]) -> Path:
    program = c_program(request)
    return _compiled(paths[program], request.programs[program]["sha256"]) if program == SOURCES else paths[program]


def plan_c(request: Request) -> Iterator[Step]:
    def run(paths: Mapping[str, Path]) -> Output:
        command = [str(executable(request, paths)), *request.flags]
        output = run_program(command, seconds=request.program_seconds, name="the C benchmark")
        return with_counter_context(parse_output("the C benchmark", output))

    yield Step("c", [c_program(request)], run)


def host_compiler() -> str:
    compiler = shutil.which("cc")
    if not compiler:
        raise FleetclockError("timer_bench_build is host, but there is no cc on PATH. Install a C compiler there.")
    return compiler


def _compiled(archive: Path, sha256: str) -> Path:
    program = archive.with_name(f"fleetclock-bench-host-{sha256[:16]}")
    if program.exists():
        return program
    compiler = host_compiler()
    with explained(archive.parent), tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        folder = Path(scratch)
        with zipfile.ZipFile(archive) as sources:
            sources.extractall(folder)
        run_program([compiler, *compiler_arguments(folder, folder / "built")], seconds=_COMPILE_SECONDS, cwd=folder)
        for outdated in archive.parent.glob("fleetclock-bench-host-*"):
            with contextlib.suppress(OSError):
                outdated.unlink()
        (folder / "built").replace(program)
    return program
