"""Replacing a file so that it is whole at every moment, old or new."""

from __future__ import annotations

import errno
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Iterable, Iterator


def replace_file(
    path: Path, content: bytes | Iterable[bytes], *, draft: Path | None = None, mode: int = 0o666, sync: bool = True
) -> None:
    """Writers that may run side by side need a `draft` each. Without `sync`, a power cut may empty the file."""
    draft = draft or draft_of(path)
    try:
        with new_file(draft, mode, sync=sync) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise


def draft_of(path: Path) -> Path:
    """Always the same name, so that the next write takes the place of one that was cut off."""
    return path.with_suffix(".new")


@contextmanager
def new_file(path: str | Path, mode: int, *, sync: bool = True) -> Iterator[BinaryIO]:
    """Never a file that was there, which could have another mode or be a link."""
    if os.path.lexists(path):
        os.unlink(path)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        yield file
        file.flush()
        if sync:
            os.fsync(file.fileno())


def sync_folder(folder: str | Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some file systems cannot sync a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)
