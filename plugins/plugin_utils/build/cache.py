"""The controller's cache of built programs, keyed by everything that goes into them."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path
from typing import Callable, Iterable

from ...module_utils.errors import FleetclockError
from ..collection import ROOT

SOURCES = ROOT / "bench-src"
BUILD_SECONDS = 900


class CannotBuild(FleetclockError):
    """The controller lacks an optional tool. Hosts record the part as skipped, with this reason."""


class BuildCache:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def get(self, name: str, *, inputs: Iterable[Path], recipe: Iterable[str], make: Callable[[Path], object]) -> Path:
        """The cached file. If it is not there yet, make(path) writes it, in a scratch folder of its own."""
        digest = hashlib.sha256(repr(list(recipe)).encode())
        for source in sorted(inputs):
            digest.update(f"\0{source.relative_to(SOURCES)}\0".encode() + source.read_bytes())
        program = self.folder / digest.hexdigest()[:16] / name
        if program.exists():
            return program
        try:
            program.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
                make(Path(scratch) / name)
                (Path(scratch) / name).replace(program)
        except OSError as error:
            raise FleetclockError(
                f"Cannot build {name} in {self.folder}: {error.strerror}. "
                "Set timer_bench_cache_dir to a writable folder."
            ) from error
        return program
