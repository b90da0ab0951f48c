"""Cross-building the C programs."""

from __future__ import annotations

import importlib.metadata
import os
import sys
from pathlib import Path

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.userland import BUILDS
from ...module_utils.system.atomic import replace_file
from ...module_utils.system.process import run_program
from ..bench import c_steps
from ..collection import missing_library
from .cache import BUILD_SECONDS, SOURCES, BuildCache, members_of, write_tar

FOLDER = SOURCES / "c"
# The benchmark's files that the watch borrows: to time a call, to prove its path, and to compare CPUs.
_SHARED_WITH_WATCH = (
    *("batch", "clocks", "statistics", "support"),
    *("child", "probe"),
    *("health_offset", "health_rates", "host", "quota"),
)


def zig_cc(build: str) -> list[str]:
    """The compiler's command for a build. All but `-static` link dynamically, which for musl zig must be told.

    glibc 2.17 is the oldest in service (RHEL 7), and what links against it runs on all that are newer.
    """
    architecture, _dash, libc = build.partition("-")
    targets = {"": ["gnu.2.17"], "musl": ["musl", "-dynamic"], "static": ["musl", "-static"]}
    abi, *linking = targets[libc]
    return [sys.executable, "-m", "ziglang", "cc", "-target", f"{architecture}-linux-{abi}", *linking]


def zig_version() -> str:
    try:
        return importlib.metadata.version("ziglang")
    except importlib.metadata.PackageNotFoundError as error:
        raise missing_library("ziglang") from error


def cross_build(cache: BuildCache, name: str, build: str, arguments: list[str], inputs: list[Path], cwd: Path) -> Path:
    """Compiles a program with zig, unless the cache has it."""
    command = [*zig_cc(build), *arguments, "-o"]
    return cache.get(
        name,
        inputs=inputs,
        recipe=[zig_version(), *command[1:]],
        make=lambda output: run_program([*command, output], seconds=BUILD_SECONDS, name="zig cc", cwd=cwd),
    )


def build_c(cache: BuildCache, architecture: str) -> Path:
    sources = [f"src/{path.name}" for path in sorted(FOLDER.glob("src/*.c"))]
    # Without debug information the bytes do not depend on where the sources are.
    arguments = ["-g0", *c_steps.COMPILER_FLAGS, *sources, "-lm"]
    return cross_build(cache, c_steps.program_name(architecture), architecture, arguments, _sources(), FOLDER)


def build_watch(cache: BuildCache, build: str) -> Path:
    return _build_small(cache, "watch", _known(build), _SHARED_WITH_WATCH)


def build_standalone_watch(cache: BuildCache, architecture: str) -> Path:
    """Builds the watch with a C library inside it, so that it runs on any Linux and in an empty container."""
    return _build_small(cache, "watch", f"{architecture}-static", _SHARED_WITH_WATCH)


def build_probe(cache: BuildCache, build: str) -> Path:
    return _build_small(cache, "probe", _known(build), ("child", "probe", "support"))


def _known(build: str) -> str:
    if build not in BUILDS:
        raise FleetclockError(f"The host asked for a build that does not exist: {build[:40]!r}.")
    return build


def _build_small(cache: BuildCache, name: str, build: str, shared: tuple[str, ...]) -> Path:
    """Builds a program that has a folder of its own, and borrows some of the benchmark's files."""
    inputs = [*sorted(FOLDER.glob(f"{name}/*.[ch]")), *(FOLDER / f"src/{part}.c" for part in shared)]
    sources = [str(path.relative_to(FOLDER)) for path in inputs if path.suffix == ".c"]
    arguments = ["-s", *c_steps.COMPILER_FLAGS, *sources, "-lm"]
    inputs += FOLDER.glob("include/**/*.h")
    return cross_build(cache, f"fleetclock-{name}-{build}", build, arguments, inputs, FOLDER)


def pack_c_sources(cache: BuildCache) -> Path:
    return cache.get(
        c_steps.SOURCES,
        inputs=_sources(),
        recipe=[c_steps.SOURCES],
        make=lambda output: write_tar(output, members_of(FOLDER, _sources())),
    )


def _sources() -> list[Path]:
    return [*FOLDER.glob("src/*.[ch]"), *FOLDER.glob("include/**/*.h")]


class Probes:
    """Keeps the builds in `folder`, which a run's workers share. Asking the cache for each host would cost more."""

    def __init__(self, folder: Path, cache_dir: str) -> None:
        self._folder, self._cache_dir = folder, cache_dir

    def in_use(self) -> dict[str, bytes]:
        return {path.name.partition(".")[2]: path.read_bytes() for path in self._folder.glob("probe.*")}

    def get(self, build: str) -> bytes:
        program = build_probe(BuildCache(self._cache_dir), build).read_bytes()
        draft = self._folder / f"new-probe-{os.getpid()}"
        replace_file(self._folder / f"probe.{build}", program, draft=draft, mode=0o600, sync=False)
        return program
