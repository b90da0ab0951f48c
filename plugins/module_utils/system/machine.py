"""How bytes are fetched from a host. This class asks the system that it runs on, and `shell` has one that asks another.

Whatever judges a host reads it through these few methods, so that each judgement is written once.
"""

from __future__ import annotations

import errno
import glob
import grp
import os
import pwd
import shutil
import stat
from contextlib import suppress
from typing import NamedTuple, Sequence

from .process import run_program

FILE, FOLDER, OTHER = "file", "folder", "other"
_KINDS = {stat.S_IFREG: FILE, stat.S_IFDIR: FOLDER}
# /proc/sys allocates all that one read asks for, and answers a large one with ENOMEM.
_READ_BYTES = 16 * 1024
_MAX_LOG_RECORDS = 1_000_000


class Identity(NamedTuple):
    architecture: str
    kernel: str
    user_id: int
    glibc: str | None


class Status(NamedTuple):
    device: int
    inode: int
    mode: int
    user_id: int
    group_id: int
    written_ns: int


class UserGroup(NamedTuple):
    name: str
    members: list[str]


def failure(number: int) -> OSError:
    """Makes the OSError of that number, of the subclass that suits it."""
    return OSError(number, os.strerror(number))


class Machine:
    # Whether an answer, once given, stands until forget().
    remembers = False

    def forget(self) -> None:
        """Makes the next answers fresh ones."""

    def identity(self) -> Identity:
        glibc = None
        with suppress(OSError, ValueError):
            glibc = os.confstr("CS_GNU_LIBC_VERSION")
        return Identity(os.uname().machine, os.uname().release, os.geteuid(), glibc)

    def kind(self, path: str) -> str | None:
        """The kind of file that a path leads to. None if nothing is there, or the way to it is closed."""
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            return None
        return _KINDS.get(stat.S_IFMT(mode), OTHER)

    def link(self, path: str) -> str | None:
        try:
            return os.readlink(path)
        except (OSError, ValueError):
            return None

    def can_run(self, path: str) -> bool:
        return os.path.isfile(path) and os.access(path, os.X_OK)

    def read(self, path: str, most: int, holding: str = "") -> bytes:
        """The start of a file, or nothing if it lacks the word. Anything but a regular file fails with EINVAL."""
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise failure(errno.EINVAL)
        data = bytearray()
        with open(path, "rb", buffering=0) as file:
            while chunk := file.read(min(_READ_BYTES, most - len(data))):
                data += chunk
        return bytes(data) if holding.encode() in data else b""

    def names(self, folder: str) -> list[str]:
        return sorted(os.listdir(folder))

    def glob(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern))

    def first_lines(self, pattern: str) -> dict[str, str]:
        """The first line of each small file that matches and can be read, by its path."""
        found = {}
        for path in self.glob(pattern):
            with suppress(OSError):
                found[path] = self.read(path, _READ_BYTES).decode(errors="replace").partition("\n")[0]
        return found

    def status(self, path: str) -> Status:
        """The status of a path. A link is not followed."""
        found = os.lstat(path)
        return Status(found.st_dev, found.st_ino, found.st_mode, found.st_uid, found.st_gid, found.st_mtime_ns)

    def log_records(self, device: str) -> list[str] | None:
        """The kernel's log as `level,number,microseconds,flags;message`, or None if it is closed.

        Lines that have nothing to do with clocks may be left out.
        """
        try:
            descriptor = os.open(device, os.O_RDONLY | os.O_NONBLOCK)
        except OSError:
            return None
        chunks = []
        # The end of the log is EAGAIN.
        with open(descriptor, "rb", buffering=0), suppress(OSError):
            for _number in range(_MAX_LOG_RECORDS):
                # The ring may have overwritten the record that was next.
                with suppress(BrokenPipeError):
                    chunks.append(os.read(descriptor, _READ_BYTES))
                    if not chunks[-1]:
                        break
        return b"".join(chunks).decode(errors="replace").splitlines()

    def run(self, command: Sequence[str], *, seconds: float) -> str:
        return run_program(command, seconds=seconds)

    def which(self, program: str) -> str | None:
        return shutil.which(program)

    def make_folder(self, path: str, mode: int) -> None:
        """Makes one folder. One that is there already is no error."""
        with suppress(FileExistsError):
            os.mkdir(path, mode)

    def user_name(self) -> str | None:
        with suppress(KeyError):
            return pwd.getpwuid(os.geteuid()).pw_name
        return None

    def group(self, number: int) -> UserGroup | None:
        with suppress(KeyError):
            return UserGroup(grp.getgrgid(number).gr_name, grp.getgrgid(number).gr_mem)
        return None

    def has_acl(self, path: str) -> bool:
        # A controller on macOS has no listxattr.
        with suppress(OSError, AttributeError):
            return "system.posix_acl_access" in os.listxattr(path)
        return False


LOCAL = Machine()
