"""A file tree seen as `/`: the running system, or a mounted image that no symlink can lead out of."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from ...errors import FleetclockError
from ...kernel import cmdline
from ...system.os_release import os_release

MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_SYMLINKS = 40


class Mount(NamedTuple):
    point: str
    device: str  # major:minor
    filesystem: str


def decode(data: bytes) -> str:
    """Any bytes survive the way to text and back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def require_text(path: str, text: str | None) -> None:
    """UTF-16 and UTF-32 show by their zero bytes. Shells and loaders read neither, and ASCII must not be mixed in."""
    if text and "\0" in text:
        raise FleetclockError(
            f"{path} is not plain text: it has zero bytes, as UTF-16 does. Convert it to UTF-8 (iconv), and run again."
        )


class Root:
    def __init__(self, path: str | os.PathLike[str], live: bool = False) -> None:
        self.path = os.path.realpath(path)
        self.live = live

    @classmethod
    def running(cls) -> Root:
        return cls("/", live=True)

    @classmethod
    def image(cls, path: str | os.PathLike[str]) -> Root:
        if not os.fspath(path).strip():
            raise FleetclockError("clocksource_root is empty. Name the folder where the image is mounted, or unset it.")
        if not os.path.isdir(path):
            raise FleetclockError(f"clocksource_root {path} is not a folder. Mount the image there first.")
        if os.path.samefile(path, "/"):
            raise FleetclockError(f"clocksource_root {path} is the running system. Unset it to tune this host.")
        root = cls(path)
        if not root.is_dir("/etc") and not root.is_dir("/ostree"):
            raise FleetclockError(f"clocksource_root {path} has no etc folder. Mount the image's root partition there.")
        return root

    def resolve(self, path: str, follow: bool = True) -> str:
        """The path inside the root with no symlink left in it; `follow` says whether the last part may be one."""
        done: list[str] = []
        todo = path.split("/")[::-1]
        links = 0
        while todo:
            part = todo.pop()
            if part == "..":
                del done[-1:]
            elif part not in ("", "."):
                candidate = os.path.join(self.path, *done, part)
                if not (follow or todo) or not os.path.islink(candidate):
                    done.append(part)
                    continue
                links += 1
                if links > _MAX_SYMLINKS:
                    raise FleetclockError(f"{path} is a loop of symlinks. Repair the link.")
                target = os.readlink(candidate)
                done = [] if target.startswith("/") else done
                todo.extend(target.split("/")[::-1])
        return "/" + "/".join(done)

    def outside(self, path: str, follow: bool = True) -> str:
        """The name by which this process reaches a path of the root."""
        return os.path.join(self.path, self.resolve(path, follow)[1:])

    def exists(self, path: str) -> bool:
        return os.path.exists(self.outside(path))

    def is_dir(self, path: str) -> bool:
        return os.path.isdir(self.outside(path))

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self.outside(path))

    def link_target(self, path: str) -> str | None:
        link = self.outside(path, follow=False)
        return os.readlink(link) if os.path.islink(link) else None

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.outside(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise _unreadable(folder, error) from error

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> str | None:
        real = self.outside(path)
        try:
            if not stat.S_ISREG(os.stat(real).st_mode):
                raise FleetclockError(f"{path} is not a regular file. Put the file back, or move this out of the way.")
            with open(real, "rb") as file:
                data = file.read(limit + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _unreadable(path, error) from error
        if len(data) > limit:
            raise FleetclockError(f"{path} is larger than {limit} bytes, which no boot file is. Check what wrote it.")
        return decode(data)

    def head(self, path: str, size: int) -> bytes:
        """The start of a file; empty if there is none that can be read."""
        with suppress(OSError):
            if self.is_file(path):
                with open(self.outside(path), "rb") as file:
                    return file.read(size)
        return b""

    def os_release(self) -> dict[str, str]:
        return os_release(self.read)

    def running_cmdline(self) -> str:
        """Empty for an image, whose /proc may be the builder's."""
        return (self.read("/proc/cmdline") or "").strip() if self.live else ""

    def running_value(self, key: str) -> str | None:
        return cmdline.value(self.running_cmdline(), key)

    def mounts(self) -> list[Mount]:
        """In the order of mounting; none for an image."""
        text = self.read("/proc/self/mountinfo", limit=16 * MAX_FILE_BYTES) if self.live else None
        rows = [line.split(" ") for line in (text or "").split("\n") if " - " in line]
        return [Mount(row[4], row[2], row[row.index("-") + 1]) for row in rows]

    def mount_of(self, path: str) -> Mount | None:
        inside = self.resolve(path) + "/"
        above = [mount for mount in self.mounts() if inside.startswith(mount.point.rstrip("/") + "/")]
        return max(reversed(above), key=lambda mount: len(mount.point), default=None)


def _unreadable(path: str, error: OSError) -> FleetclockError:
    advice = "Run as root (become)." if isinstance(error, PermissionError) else "Check the file system."
    return FleetclockError(f"Cannot read {path}: {error.strerror}. {advice}")
