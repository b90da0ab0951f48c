"""A file tree seen as `/`: the running system, or a mounted image that no symlink can lead out of."""

from __future__ import annotations

import errno
import os
import re
from contextlib import suppress
from typing import NamedTuple

from ...errors import FleetclockError
from ...kernel import cmdline
from ...system.machine import FILE, FOLDER, LOCAL, Machine, Status
from ...system.os_release import os_release

MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_SYMLINKS = 40
_ESCAPE = re.compile(r"\\([0-7]{3})")


class Mount(NamedTuple):
    point: str
    device: str  # major:minor
    filesystem: str
    options: list[str]
    # The folder of the file system that is seen here. For a bind mount it need not be the top.
    source_folder: str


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
    def __init__(self, path: str | os.PathLike[str], live: bool = False, machine: Machine = LOCAL) -> None:
        """Only a root on the local machine can be written to."""
        self.path = os.path.realpath(path)
        self.live, self.machine = live, machine
        self._prefix = self.path.rstrip("/")
        self._resolved: dict[tuple[str, bool], str] = {}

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
        if not self.machine.remembers:
            return self._resolve(path, follow)
        if (path, follow) not in self._resolved:
            self._resolved[path, follow] = self._resolve(path, follow)
        return self._resolved[path, follow]

    def _resolve(self, path: str, follow: bool) -> str:
        done, todo, links = "", path.split("/")[::-1], 0
        while todo:
            part = todo.pop()
            if part == "..":
                done = done.rpartition("/")[0]
            elif part not in ("", "."):
                target = self.machine.link(f"{self._prefix}{done}/{part}") if follow or todo else None
                if target is None:
                    done = f"{done}/{part}"
                    continue
                links += 1
                if links > _MAX_SYMLINKS:
                    raise FleetclockError(f"{path} is a loop of symlinks. Repair the link.")
                done = "" if target.startswith("/") else done
                todo.extend(target.split("/")[::-1])
        return done or "/"

    def outside(self, path: str, follow: bool = True) -> str:
        """The name by which the machine reaches a path of the root."""
        return self._prefix + self.resolve(path, follow)

    def exists(self, path: str) -> bool:
        return self.machine.kind(self.outside(path)) is not None

    def is_dir(self, path: str) -> bool:
        return self.machine.kind(self.outside(path)) == FOLDER

    def is_file(self, path: str) -> bool:
        return self.machine.kind(self.outside(path)) == FILE

    def link_target(self, path: str) -> str | None:
        return self.machine.link(self.outside(path, follow=False))

    def status(self, path: str) -> Status:
        return self.machine.status(self.outside(path))

    def names(self, folder: str) -> list[str]:
        try:
            return self.machine.names(self.outside(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise _unreadable(folder, error) from error

    def read(self, path: str, limit: int = MAX_FILE_BYTES, holding: str = "") -> str | None:
        """A file that lacks the word `holding` reads as empty, and so need not leave its host."""
        try:
            data = self.machine.read(self.outside(path), limit + 1, holding)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            if error.errno == errno.EINVAL and not self.is_file(path):
                raise FleetclockError(
                    f"{path} is not a regular file. Put the file back, or move this out of the way."
                ) from None
            raise _unreadable(path, error) from error
        if len(data) > limit:
            raise FleetclockError(f"{path} is larger than {limit} bytes, which no boot file is. Check what wrote it.")
        return decode(data)

    def head(self, path: str, most: int) -> bytes:
        """The start of a file; empty if there is none that can be read."""
        with suppress(OSError, FleetclockError):
            return self.machine.read(self.outside(path), most)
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
        path = "/proc/self/mountinfo"
        try:
            # Not by resolve(): /proc/self leads elsewhere for each program that follows it.
            data = self.machine.read(self._prefix + path, 16 * MAX_FILE_BYTES) if self.live else b""
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise _unreadable(path, error) from error
        rows = [line.split(" ") for line in decode(data).split("\n")]
        return [_mount(row) for row in rows if "-" in row[5:-1]]

    def mount_of(self, path: str) -> Mount | None:
        return mount_holding(self.resolve(path), self.mounts())

    def system(self) -> Root:
        """The root whose /proc, /sys and /dev describe this one's disks."""
        return self if self.live else Root("/", live=True, machine=self.machine)

    def disks(self) -> list[Mount]:
        """The mounts. For an image, these are the machine's at or below its folder, under their names inside it."""
        if self.live:
            return self.mounts()
        inside = [mount for mount in self.system().mounts() if f"{mount.point}/".startswith(f"{self._prefix}/")]
        return [mount._replace(point=mount.point[len(self._prefix) :] or "/") for mount in inside]


def mount_holding(path: str, mounts: list[Mount]) -> Mount | None:
    """The innermost of the mounts above a path that has no symlink in it."""
    above = [mount for mount in mounts if f"{path}/".startswith(mount.point.rstrip("/") + "/")]
    return max(reversed(above), key=lambda mount: len(mount.point), default=None)


def _mount(row: list[str]) -> Mount:
    """A line of mountinfo. The mount and its file system each have options, and either may say `ro`."""
    filesystem, *rest = row[row.index("-", 5) + 1 :]
    point = _ESCAPE.sub(lambda code: chr(int(code[1], 8)), row[4])
    return Mount(point, row[2], filesystem, ",".join([row[5], *rest[1:2]]).split(","), row[3])


def _unreadable(path: str, error: OSError) -> FleetclockError:
    advice = "Run as root (become)." if isinstance(error, PermissionError) else "Check the file system."
    return FleetclockError(f"Cannot read {path}: {error.strerror}. {advice}")
