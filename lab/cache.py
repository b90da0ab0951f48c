"""Built files, kept outside the clone and named after everything that goes into them."""

from __future__ import annotations

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import LabError


def folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FLEETCLOCK_LAB_CACHE") or base / "fleetclock" / "lab").absolute()


def entry(name: str, recipe: Iterable[str]) -> Path:
    digest = hashlib.sha256(repr(list(recipe)).encode()).hexdigest()[:12]
    return folder() / f"{digest}-{name}"


def ensure(path: Path, make: Callable[[Path], object]) -> Path:
    """If the file is missing, make() writes it in a scratch folder, so a build that is cut off leaves no entry."""
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.with_name(f".{path.name}.lock")):
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent, prefix="building-") as scratch:
                    make(Path(scratch) / path.name)
                    (Path(scratch) / path.name).replace(path)
    except OSError as error:
        raise LabError(
            f"Cannot build {path}: {error}. Set FLEETCLOCK_LAB_CACHE to a writable folder with 6 GB free."
        ) from error
    return path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
