"""Writing results so that a reader never sees half a file."""

from __future__ import annotations

import os
from pathlib import Path

from ..module_utils.errors import FleetclockError


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f".{os.getpid()}.partial")
    try:
        # A name that is not valid UTF-8 must not cost a host its results.
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise FleetclockError(
            f"Cannot write {path}: {error.strerror}. Free some space there, or set timer_results_dir."
        ) from error
