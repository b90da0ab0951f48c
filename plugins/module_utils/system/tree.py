"""Reading /proc, /sys and /etc, where any file may be missing or closed to us."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path

_MAX_BYTES = 8 * 1024 * 1024
# /proc/sys allocates all that one read asks for, and answers a large one with ENOMEM.
_READ_BYTES = 16 * 1024


class Tree:
    """A host's files below `root`, which is `/` except in tests."""

    def __init__(self, root: str | Path = "/") -> None:
        self.root = Path(root)

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def text(self, name: str) -> str:
        """The file's text without surrounding space; empty if it cannot be read."""
        try:
            with self.path(name).open("rb") as stream:
                chunks = islice(iter(lambda: stream.read(_READ_BYTES), b""), _MAX_BYTES // _READ_BYTES)
                return b"".join(chunks).decode("utf-8-sig", "replace").strip("\0 \t\r\n")
        except OSError:
            return ""

    def link(self, name: str) -> str:
        try:
            return os.readlink(self.path(name))
        except OSError:
            return ""

    def texts(self, pattern: str) -> list[str]:
        found = sorted(self.root.glob(pattern.lstrip("/")))
        return [text for text in (self.text(str(path.relative_to(self.root))) for path in found) if text]

    def boot_id(self) -> str:
        return self.text("/proc/sys/kernel/random/boot_id")
