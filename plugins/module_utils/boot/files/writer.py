"""The only code that changes a root. Every file is whole at every moment, old or new."""

from __future__ import annotations

import errno
import fcntl
import os
import posixpath
import stat
import struct
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from ...errors import FleetclockError
from ...system.atomic import new_file, sync_folder
from . import ostree
from .plan import FileEdit, Medium, staged_path
from .root import Root, encode
from .write_back import write_back

LOCK = "/etc/.fleetclock.lock"

_LOCK_WAIT_SECONDS = 30
_LABEL = "security.selinux"
# These vouch for the old content, and the kernel makes them anew.
_CONTENT_SIGNATURES = ("security.ima", "security.evm")
_FS_IOC_SETFLAGS = 0x40006602 | struct.calcsize("l") << 16


def missing_folders(root: Root, path: str) -> list[str]:
    """Those above a path that do not exist yet, outermost first."""
    folder = posixpath.dirname(root.resolve(path, follow=False))
    return [] if root.exists(folder) else [*missing_folders(root, folder), folder]


def check_writable(root: Root, changes: list[FileEdit]) -> None:
    """Finds a read-only or full file system without writing to it."""
    blocks_needed: dict[int, int] = {}
    for change in changes:
        if change.medium is Medium.OSTREE:
            # ostree remounts what it needs.
            ostree.require_nothing_staged(root)
            continue
        folder = root.outside(posixpath.dirname([*missing_folders(root, change.path), change.path][0]))
        space = os.statvfs(folder)
        if space.f_flag & os.ST_RDONLY:
            raise FleetclockError(f"{change.path} is on a read-only file system. Remount it read-write, and run again.")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise FleetclockError(f"The folder of {change.path} cannot be written. Run as root, and check it (lsattr).")
        if change.medium is not Medium.FILE:
            continue
        is_root = os.geteuid() == 0
        if is_root and change.before is not None and not os.access(root.outside(change.path), os.W_OK):
            raise FleetclockError(f"{change.path} is immutable or read-only. Lift that (chattr -i), and run again.")
        if change.after is None or not space.f_blocks:
            continue
        device = os.stat(folder).st_dev
        blocks_needed[device] = blocks_needed.get(device, 0) + len(encode(change.after)) // space.f_frsize + 1
        no_inodes = space.f_files and not space.f_ffree
        if no_inodes or blocks_needed[device] > (space.f_bfree if is_root else space.f_bavail):
            raise FleetclockError(f"The file system of {change.path} is full. Free some space, and run again.")


@contextmanager
def locked(root: Root) -> Iterator[None]:
    """Whoever can open a file can lock it, so this one is private. It is removed afterwards."""
    path, deadline = root.outside(LOCK, follow=False), time.monotonic() + _LOCK_WAIT_SECONDS
    descriptor = _try_lock(path)
    while descriptor is None:
        if time.monotonic() >= deadline:
            raise FleetclockError("Another run is editing the boot files. Run again after it.")
        time.sleep(0.1)
        descriptor = _try_lock(path)
    try:
        yield
    finally:
        try:
            with suppress(OSError):
                os.unlink(path)
        finally:
            os.close(descriptor)


def _try_lock(path: str) -> int | None:
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise FleetclockError(
            f"Cannot make {LOCK}: {error.strerror}. Nothing was changed. Run as root, with /etc writable."
        ) from error
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed this file since we opened it.
        if os.path.samestat(os.fstat(descriptor), os.lstat(path)):
            return descriptor
    os.close(descriptor)
    return None


def stage(root: Root, change: FileEdit, new_mode: int = 0o644) -> None:
    """Puts the new content beside the file, where it has no effect yet."""
    if change.after is None or change.medium in (Medium.EFI_VARIABLE, Medium.OSTREE):
        return
    for folder in missing_folders(root, change.path):
        make_folder(root, folder)
    remove(root, staged_path(change.path))
    staged = root.outside(staged_path(change.path), follow=False)
    if change.medium is Medium.SYMLINK:
        os.symlink(change.after, staged)
        _copy_attributes(os.path.dirname(staged), staged, only=_LABEL)
        return
    with new_file(staged, 0o600) as file:
        file.write(encode(change.after))
        file.flush()
        _copy_metadata(root.outside(change.path), staged, new_mode)
    # Or the disk could get the new name before the file that it names.
    write_back(root, change.path)


def unstage(root: Root, change: FileEdit) -> None:
    with suppress(OSError):
        remove(root, staged_path(change.path))


def make_folder(root: Root, folder: str) -> None:
    real = root.outside(folder)
    _make_folder(real)
    _copy_attributes(os.path.dirname(real), real, only=_LABEL)
    sync_folder(os.path.dirname(real))


def commit(root: Root, change: FileEdit) -> None:
    real = root.outside(change.path, follow=False)
    if change.medium is Medium.EFI_VARIABLE:
        _set_efi_variable(real, change.after)
    elif change.medium is Medium.OSTREE:
        ostree.set_arguments(root, change.after or "")
    elif change.after is None:
        remove(root, change.path)
    else:
        os.replace(root.outside(staged_path(change.path), follow=False), real)
        _settle(root, change.path)


def remove(root: Root, path: str) -> None:
    real = root.outside(path, follow=False)
    if os.path.lexists(real):
        os.unlink(real)
        _settle(root, path)


def remove_empty_folders(root: Root, folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(root.outside(folder, follow=False))


def _settle(root: Root, path: str) -> None:
    """Gets a name that has come or gone onto the disk, where the boot loader will see it."""
    sync_folder(os.path.dirname(root.outside(path, follow=False)))
    write_back(root, path)


def _make_folder(path: str) -> None:
    """In one step, so that no cut can leave a system folder closed by the caller's umask."""
    umask = os.umask(0o022)
    try:
        os.mkdir(path, 0o755)
    finally:
        os.umask(umask)


def _copy_metadata(original: str, staged: str, new_mode: int) -> None:
    now = os.stat(staged)
    if not os.path.exists(original):
        # FAT has one mode for the whole mount, and may refuse another.
        with suppress(PermissionError):
            os.chmod(staged, new_mode)
        _copy_attributes(os.path.dirname(staged), staged, only=_LABEL)
        return
    wanted = os.stat(original)
    if (now.st_uid, now.st_gid) != (wanted.st_uid, wanted.st_gid):
        os.chown(staged, wanted.st_uid, wanted.st_gid)
    _copy_attributes(original, staged)
    if now.st_mode != wanted.st_mode:
        os.chmod(staged, stat.S_IMODE(wanted.st_mode))


def _copy_attributes(source: str, target: str, only: str | None = None) -> None:
    present = _attributes(target)
    for name, content in _attributes(source).items():
        if only in (None, name) and name not in _CONTENT_SIGNATURES and present.get(name) != content:
            os.setxattr(target, name, content, follow_symlinks=False)


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path, follow_symlinks=False)
        return {name: os.getxattr(path, name, follow_symlinks=False) for name in names}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}


def _set_efi_variable(path: str, text: str | None) -> None:
    """efivarfs takes a variable in one write, cannot rename, and marks its files immutable."""
    if os.path.exists(path):
        with open(path, "rb") as old, suppress(OSError):
            fcntl.ioctl(old, _FS_IOC_SETFLAGS, struct.pack("l", 0))
        os.unlink(path)
    if text is not None:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb", buffering=0) as new:
            new.write(encode(text))
