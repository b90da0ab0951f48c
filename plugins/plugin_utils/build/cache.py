"""The controller's cache of built programs, keyed by everything that goes into them.

Its archives' bytes depend on their contents alone, so that a rebuild ships nothing new to the hosts.
"""

from __future__ import annotations

import fcntl
import hashlib
import io
import os
import stat
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterable, Mapping

from ...module_utils.errors import FleetclockError
from ...module_utils.system.machine import LOCAL
from ..collection import ROOT
from ..shell.trusted_paths import flaw_of, make_trusted_folder

SOURCES = ROOT / "bench-src"
BUILD_SECONDS = 900


class CannotBuild(FleetclockError):
    """The controller lacks an optional tool. Hosts record the part as skipped, with this reason."""


class BuildCache:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def get(self, name: str, *, inputs: Iterable[Path], recipe: Iterable[str], make: Callable[[Path], object]) -> Path:
        """The cached file. If it is missing or damaged, make(path) writes it, in a scratch folder of its own."""
        digest = hashlib.sha256(repr(list(recipe)).encode())
        for source in sorted(inputs):
            digest.update(f"\0{source.relative_to(SOURCES)}\0".encode() + source.read_bytes())
        program = self.folder / digest.hexdigest()[:16] / name
        try:
            for folder in (self.folder, program.parent):
                make_trusted_folder(folder, "timer_bench_cache_dir")
            if not _is_sound(program):
                _build_once(program, make)
        except OSError as error:
            raise FleetclockError(
                f"Cannot build {name} in {self.folder}: {error.strerror}. "
                "Set timer_bench_cache_dir to a writable folder."
            ) from error
        return program


def _build_once(program: Path, make: Callable[[Path], object]) -> None:
    """Builds a program under a lock: of all the workers that want it at once, only the first builds it."""
    lock = os.open(program.parent, os.O_RDONLY)
    try:
        # A file system that cannot lock a folder only costs a second build.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_sound(program):
            with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
                built = Path(scratch) / program.name
                make(built)
                seal(built)
                for path in (_digest_path(built), built):
                    path.replace(program.with_name(path.name))
    finally:
        os.close(lock)


def seal(program: Path) -> None:
    """Marks a file as whole, and as this user's alone to change."""
    _digest_path(program).write_bytes(_digest(program))
    for path in (program, _digest_path(program)):
        path.chmod(path.stat().st_mode & 0o755)


def _is_sound(program: Path) -> bool:
    try:
        statuses = {path: LOCAL.status(str(path)) for path in (program, _digest_path(program))}
        ours = all(stat.S_ISREG(status.mode) and not flaw_of(path, status) for path, status in statuses.items())
        return ours and _digest_path(program).read_bytes() == _digest(program)
    except OSError:
        return False


def _digest(program: Path) -> bytes:
    return hashlib.sha256(program.read_bytes()).hexdigest().encode()


def _digest_path(program: Path) -> Path:
    return program.with_name(f"{program.name}.sha256")


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def write_tar(path: Path, members: Mapping[str, bytes]) -> None:
    """Writes a tar archive, since every host has tar, and few have unzip."""
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def members_of(folder: Path, files: list[Path]) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(files)}
