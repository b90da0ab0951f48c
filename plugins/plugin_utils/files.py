"""Writing results so that a reader never sees half a file."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ..module_utils.errors import FleetclockError


def write_atomically(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            # A name that is not valid UTF-8 must not cost a host its results.
            stream.write(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise FleetclockError(
            f"Cannot write {path}: {error.strerror}. Free some space there, or set timer_results_dir."
        ) from error
