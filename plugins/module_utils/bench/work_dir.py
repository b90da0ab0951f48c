"""The folder on a host that caches the programs, and whose lock lets one benchmark run at a time."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import hashlib
import os
import stat
import time
from pathlib import Path
from typing import Iterator

from ..errors import FleetclockError
from ..system.atomic import replace_file
from ..system.trusted_paths import make_trusted_folder

_ELSEWHERE = "or set timer_bench_work_dir to another folder."


class WorkDir:
    def __init__(self, name: str) -> None:
        self.path = Path(os.path.expanduser(name))
        if not self.path.is_absolute():
            raise FleetclockError(f"timer_bench_work_dir {name!r} must be an absolute path, or start with ~/.")
        # Each user has a folder of their own, so that root never runs what someone else could replace.
        self.programs = self.path / f"programs-{os.geteuid()}"

    def prepare(self) -> None:
        with explained(self.path):
            for folder in (self.path, self.programs):
                make_trusted_folder(folder, "timer_bench_work_dir")
            status = self.programs.lstat()
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise FleetclockError(f"Other users can write to {self.programs}. Remove it, {_ELSEWHERE}")
        if os.statvfs(self.programs).f_flag & os.ST_NOEXEC:
            raise FleetclockError(f"The work folder {self.path} is mounted noexec. Mount it with exec, {_ELSEWHERE}")

    @contextlib.contextmanager
    def locked(self, wait_seconds: float) -> Iterator[None]:
        """Any reader can lock the folder itself, so that lock is waited for only where users share the folder."""
        deadline = time.monotonic() + wait_seconds
        with contextlib.ExitStack() as held:
            for folder in (self.programs, self.path):
                with explained(self.path):
                    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                held.callback(os.close, descriptor)
                while not self._try_lock(descriptor) and (folder == self.programs or self._is_shared()):
                    if time.monotonic() >= deadline:
                        raise FleetclockError(
                            f"Another benchmark still holds the lock on {self.path} after {wait_seconds:g} s. "
                            "Let it finish, or raise timer_bench_lock_seconds."
                        )
                    time.sleep(0.2)
            yield

    def holds(self, program: str, sha256: str) -> bool:
        """By content, so that a damaged copy is shipped again."""
        path = self.programs / program
        try:
            return hashlib.sha256(path.read_bytes()).hexdigest() == sha256 and os.access(path, os.X_OK)
        except OSError:
            return False

    def store(self, program: str, content: bytes) -> None:
        with explained(self.path):
            replace_file(self.programs / program, content, draft=self.programs / ".partial", mode=0o700, sync=False)

    def _is_shared(self) -> bool:
        return any(folder != self.programs for folder in self.path.glob("programs-*"))

    def _try_lock(self, descriptor: int) -> bool:
        with explained(self.path):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turns a failure to write below the work folder into advice."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FleetclockError(
                f"The work folder {folder} is full: {error.strerror}. Free some space, {_ELSEWHERE}"
            ) from error
        raise FleetclockError(
            f"Cannot use the work folder {folder}: {error.strerror}. Make it a writable folder, {_ELSEWHERE}"
        ) from error
