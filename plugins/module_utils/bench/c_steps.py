"""Running the C benchmark on a host."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Iterator

from ..errors import FleetclockError
from ..facts.bench_output import Output, parse_output
from ..facts.userland import UnknownUserland, build_of
from ..system.tree import Tree
from .counter_context import with_counter_context
from .request import Request, Step
from .workbench import Workbench

SOURCES = "fleetclock-bench-sources.tar"
COMPILER_FLAGS = ("-std=gnu11", "-O2", "-pthread", "-Iinclude")
_COMPILE_SECONDS = 600


def program_name(build: str) -> str:
    return f"fleetclock-bench-{build}"


def compiler_arguments(folder: Path, output: Path) -> list[str]:
    """`folder` is laid out as bench-src/c."""
    sources = [str(path.relative_to(folder)) for path in sorted(folder.glob("src/*.c"))]
    return [*COMPILER_FLAGS, *sources, "-lm", "-o", str(output)]


def c_program(request: Request, tree: Tree) -> str:
    """What this host needs from the controller in order to run the C benchmark."""
    if request.options["build"] == "host":
        return SOURCES
    try:
        return request.require(program_name(build_of(tree)))
    except UnknownUserland as error:
        raise FleetclockError(f"{error} Set timer_bench_build: host.") from error


def plan_c(request: Request, tree: Tree) -> Iterator[Step]:
    program = c_program(request, tree)

    def run(bench: Workbench) -> Output:
        # The same arguments as the controller's compiler gets, with the shell to find the files.
        recipe = f'tar xf "$2" && "$1" {shlex.join(COMPILER_FLAGS)} src/*.c -lm -o built'
        on_host = program == SOURCES
        path = compiled(request, bench, SOURCES, "fleetclock-bench-host", recipe) if on_host else bench.path(program)
        output = bench.run([path, *request.flags], seconds=request.program_seconds, name="the C benchmark")
        return with_counter_context(parse_output("the C benchmark", output), tree)

    yield Step("c", [program], run)


def compiled(request: Request, bench: Workbench, source: str, name: str, recipe: str) -> Path:
    """Built by the host's cc, once for each version of the source. `recipe` makes `built` with $1 from $2."""
    program = f"{name}-{request.programs[source]['sha256'][:16]}"
    if not bench.work_dir.digest_of(program):
        compiler = bench.tree.machine.which("cc")
        if not compiler:
            raise FleetclockError("timer_bench_build is host, but there is no cc on PATH. Install a C compiler there.")
        script = f"{recipe} && rm -f ../{name}-* && mv built ../{program}"
        command = ["sh", "-c", script, "sh", compiler, str(bench.path(source))]
        # On a bench of its own, since what goes on meanwhile has no bearing on the figures.
        Workbench(bench.work_dir).run(command, seconds=_COMPILE_SECONDS, name="cc", leaves=".")
    return bench.path(program)
