"""Small records on a host that must survive a power cut, whole or not at all."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Mapping

from ..errors import FleetclockError
from .atomic import draft_of, replace_file, sync_folder


def write(path: Path, fields: Mapping[str, object], mode: int = 0o644) -> None:
    try:
        with suppress(FileExistsError):
            path.parent.mkdir(parents=True)
            # Whatever the umask, since audit looks here without root.
            path.parent.chmod(0o755)
        replace_file(path, json.dumps(fields).encode(), mode=mode)
        # The folder may be new too.
        sync_folder(path.parent)
        sync_folder(path.parent.parent)
    except OSError as error:
        raise FleetclockError(f"Cannot write {path}: {error.strerror}. Make room there, then try again.") from error


def remove(path: Path) -> None:
    """With its folder, if nothing else is in it."""
    for file in (path, draft_of(path)):
        # A read-only file system refuses even to remove what is not there.
        if file.exists():
            file.unlink()
    with suppress(OSError):
        sync_folder(path.parent)
        path.parent.rmdir()
