"""Small records on a host that must survive a power cut, whole or not at all."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Mapping

from ..errors import FleetclockError


def write(path: Path, fields: Mapping[str, object], mode: int = 0o644) -> None:
    draft = path.with_suffix(".new")
    try:
        with suppress(FileExistsError):
            path.parent.mkdir(parents=True)
            # Whatever the umask, since audit looks here without root.
            path.parent.chmod(0o755)
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            json.dump(fields, stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
        # The folder may be new too.
        _sync(path.parent)
        _sync(path.parent.parent)
    except OSError as error:
        raise FleetclockError(f"Cannot write {path}: {error.strerror}. Make room there, then try again.") from error


def remove(path: Path) -> None:
    """With its folder, if nothing else is in it."""
    for file in (path, path.with_suffix(".new")):
        # A read-only file system refuses even to remove what is not there.
        if file.exists():
            file.unlink()
    with suppress(OSError):
        _sync(path.parent)
        path.parent.rmdir()


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
