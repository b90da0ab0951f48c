"""Writing results so that a reader never sees half a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterable

from ...module_utils.errors import FleetclockError
from ...module_utils.system.atomic import replace_file


def write_atomically(path: Path, content: str | bytes | Iterable[str]) -> None:
    if isinstance(content, str):
        content = [content]
    data: Iterable[bytes]
    if isinstance(content, bytes):
        data = [content]
    else:
        # A name that is not valid UTF-8 must not cost a host its results.
        data = (part.encode("utf-8", "backslashreplace") for part in content)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, data, draft=path.with_name(f".{os.urandom(8).hex()}.partial"))
    except OSError as error:
        raise FleetclockError(
            f"Cannot write {path}: {error.strerror}. Free some space there, or set timer_results_dir."
        ) from error
