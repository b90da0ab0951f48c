"""Cross-building the C benchmark."""

from __future__ import annotations

import importlib.metadata
import sys
from pathlib import Path

from ...module_utils.bench import c_steps
from ...module_utils.system.process import run_program
from ..libraries import missing_library
from .archive import members_of, write_zip
from .cache import BUILD_SECONDS, SOURCES, BuildCache

FOLDER = SOURCES / "c"


def zig_cc(architecture: str) -> list[str]:
    """glibc 2.17 is the oldest in service (RHEL 7), and what links against it runs on all that are newer."""
    return [sys.executable, "-m", "ziglang", "cc", "-target", f"{architecture}-linux-gnu.2.17"]


def zig_version() -> str:
    try:
        return importlib.metadata.version("ziglang")
    except importlib.metadata.PackageNotFoundError as error:
        raise missing_library("ziglang") from error


def build_c(cache: BuildCache, architecture: str) -> Path:
    def command(output: Path) -> list[str]:
        # Without debug information the bytes do not depend on where the sources are.
        return [*zig_cc(architecture), "-g0", *c_steps.compiler_arguments(FOLDER, output)]

    return cache.get(
        c_steps.program_name(architecture),
        inputs=_sources(),
        recipe=[zig_version(), *command(Path("output"))[1:]],
        make=lambda output: run_program(command(output), seconds=BUILD_SECONDS, name="zig cc", cwd=FOLDER),
    )


def pack_c_sources(cache: BuildCache) -> Path:
    return cache.get(
        c_steps.SOURCES,
        inputs=_sources(),
        recipe=[c_steps.SOURCES],
        make=lambda output: write_zip(output, members_of(FOLDER, _sources())),
    )


def _sources() -> list[Path]:
    return [*FOLDER.glob("src/*.[ch]"), *FOLDER.glob("include/**/*.h")]
