"""Reading /proc, /sys and /etc, where any file may be missing or closed to us."""

from __future__ import annotations

from pathlib import Path

from .machine import LOCAL, Machine

_MAX_BYTES = 8 * 1024 * 1024


class Tree:
    """A host's files below `root`, which is `/` except in tests."""

    def __init__(self, root: str | Path = "/", machine: Machine = LOCAL) -> None:
        self.root, self.machine = Path(root), machine
        self._prefix = str(self.root).rstrip("/")

    def outside(self, name: str) -> str:
        return f"{self._prefix}/{name.lstrip('/')}"

    def exists(self, name: str) -> bool:
        return self.machine.kind(self.outside(name)) is not None

    def head(self, name: str, most: int) -> bytes:
        """The first bytes of a file; empty if it cannot be read."""
        try:
            return self.machine.read(self.outside(name), most)
        except OSError:
            return b""

    def text(self, name: str) -> str:
        """The file's text without surrounding space; empty if it cannot be read."""
        return self.head(name, _MAX_BYTES).decode("utf-8-sig", "replace").strip("\0 \t\r\n")

    def link(self, name: str) -> str:
        return self.machine.link(self.outside(name)) or ""

    def glob(self, pattern: str) -> list[str]:
        return [path[len(self._prefix) :] for path in self.machine.glob(self.outside(pattern))]

    def first_lines(self, pattern: str) -> dict[str, str]:
        """The word or number in each file that matches, by its name. Empty files are left out."""
        found = self.machine.first_lines(self.outside(pattern))
        return {path[len(self._prefix) :]: line.strip() for path, line in found.items() if line.strip()}

    def boot_id(self) -> str:
        return self.text("/proc/sys/kernel/random/boot_id")
