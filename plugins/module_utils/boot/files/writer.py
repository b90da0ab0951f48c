"""The only code that changes a root. Every file is whole at every moment, old or new.

That holds for a boot loader too, which replays no log, and sees the blocks of an edit arrive in any order. So a new
file is in its place on the disk before it gets its name, and the old one is kept until the name is in its place.
"""

from __future__ import annotations

import errno
import fcntl
import os
import posixpath
import stat
import struct
import time
from contextlib import ExitStack, contextmanager, suppress
from typing import Iterable, Iterator
from urllib.parse import quote, unquote

from ...errors import FleetclockError
from ...system.atomic import new_file, sync_folder
from . import ostree, write_back
from .plan import FileEdit, Medium, staged_path
from .root import Mount, Root, encode, mount_holding

LOCK = "/etc/.fleetclock.lock"

# An edit on an XFS root takes about a minute.
_LOCK_WAIT_SECONDS = 120
# New and old files wait in the first of these that is on their mount. One more name can make a folder change its
# form on the disk, which takes several writes, so all but the last are folders that a boot can do without.
_SPARE_FOLDERS = ("/etc", "/boot/lost+found", "/boot/grub2/fonts", "/boot/grub/fonts", "/boot")
_NEW, _OLD = ".fleetclock-new", ".fleetclock-old"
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
        write_back.check_possible(root, change.path)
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


def leftovers(root: Root) -> list[str]:
    """The new and old boot files that a cut-off run has left in the spare folders."""
    found = []
    for folder in _SPARE_FOLDERS:
        with suppress(FleetclockError):
            names = [name for name in root.names(folder) if name.startswith(".%2F") and name.endswith((_NEW, _OLD))]
            found += [posixpath.join(root.resolve(folder), name) for name in names]
    return found


def remove_leftovers(root: Root, paths: list[str]) -> None:
    """The disk may still give an old file's name to that file, until the cut-off run's rename is in its place."""
    old_names = [posixpath.basename(path) for path in paths if path.endswith(_OLD)]
    _settle(root, [unquote(name[1 : -len(_OLD)], errors="surrogateescape") for name in old_names])
    for path in paths:
        remove(root, path)


def stage(root: Root, change: FileEdit, new_mode: int = 0o644) -> None:
    """Writes the new content under a name where it has no effect yet."""
    if not _is_staged(change):
        return
    for folder in missing_folders(root, change.path):
        make_folder(root, folder)
    remove(root, _staged_path(root, change.path))
    staged = root.outside(_staged_path(root, change.path), follow=False)
    if change.medium is Medium.SYMLINK:
        os.symlink(change.after or "", staged)
        _copy_attributes(os.path.dirname(staged), staged, only=_LABEL)
        return
    with new_file(staged, 0o600) as file:
        file.write(encode(change.after or ""))
        file.flush()
        _copy_metadata(root.outside(change.path), staged, new_mode)


def settle_staged(root: Root, changes: list[FileEdit]) -> None:
    """Gets the staged files into their places on the disk, which could otherwise get a name before its file."""
    for mount, paths in _by_loader_mount(root, [change.path for change in changes if _is_staged(change)]):
        staged = [_staged_path(root, path) for path in paths]
        # ext4 commits its journal for a folder, and may take a short cut for a file.
        sync_folder(os.path.dirname(root.outside(staged[0])))
        write_back.write_back(root, mount, staged)


def unstage(root: Root, change: FileEdit) -> None:
    with suppress(OSError):
        remove(root, _staged_path(root, change.path))


def make_folder(root: Root, folder: str) -> None:
    real = root.outside(folder)
    _make_folder(real)
    _copy_attributes(os.path.dirname(real), real, only=_LABEL)
    sync_folder(os.path.dirname(real))


def commit(root: Root, *changes: FileEdit) -> None:
    """Puts staged changes into effect. Until it returns, a boot loader may see any of them without the others."""
    files = [change.path for change in changes if change.medium is Medium.FILE]
    with _keeping_old(root, files):
        for change in changes:
            _put_in_place(root, change)
        _settle(root, files)


def _put_in_place(root: Root, change: FileEdit) -> None:
    real = root.outside(change.path, follow=False)
    if change.medium is Medium.EFI_VARIABLE:
        _set_efi_variable(real, change.after)
    elif change.medium is Medium.OSTREE:
        ostree.set_arguments(root, change.after or "")
    elif change.after is None:
        _unlink(real)
    else:
        os.replace(root.outside(_staged_path(root, change.path), follow=False), real)
        sync_folder(os.path.dirname(real))


@contextmanager
def _keeping_old(root: Root, paths: list[str]) -> Iterator[None]:
    """Keeps the blocks of boot files from being freed and used again. After a failure, the next run lets them go."""
    links = []
    with ExitStack() as open_files:
        for path in paths:
            if not (write_back.loader_mount(root, path) and root.exists(path)):
                continue
            link = _spare_path(root, path, _OLD)
            if link:
                # Unlike an open file, a second name lasts if we are killed.
                os.link(root.outside(path), root.outside(link, follow=False))
                links.append(link)
            else:
                open_files.callback(os.close, os.open(root.outside(path), os.O_RDONLY))
        yield
    for link in links:
        remove(root, link)


def remove(root: Root, path: str) -> None:
    if _unlink(root.outside(path, follow=False)):
        _settle(root, [path])


def _unlink(real: str) -> bool:
    """Removes a name for good, and says whether it was there."""
    if not os.path.lexists(real):
        return False
    os.unlink(real)
    sync_folder(os.path.dirname(real))
    return True


def remove_empty_folders(root: Root, folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(root.outside(folder, follow=False))


def _settle(root: Root, paths: list[str]) -> None:
    """Gets names that have come or gone into their places on the disk, where a boot loader will see them."""
    for mount, on_mount in _by_loader_mount(root, paths):
        write_back.write_back(root, mount, sorted({*on_mount, *map(posixpath.dirname, on_mount)}))


def _by_loader_mount(root: Root, paths: list[str]) -> Iterable[tuple[Mount, list[str]]]:
    """Those of the paths that a boot loader reads, for each mount."""
    groups: dict[str, tuple[Mount, list[str]]] = {}
    for path in paths:
        mount = write_back.loader_mount(root, path)
        if mount:
            groups.setdefault(mount.point, (mount, []))[1].append(path)
    return groups.values()


def _is_staged(change: FileEdit) -> bool:
    return change.after is not None and change.medium in (Medium.FILE, Medium.SYMLINK)


def _staged_path(root: Root, path: str) -> str:
    return _spare_path(root, path, _NEW) or staged_path(path)


def _spare_path(root: Root, path: str, ending: str) -> str | None:
    """A name in a spare folder, for a boot file on a file system that has a log and overwrites in place."""
    mount = write_back.loader_mount(root, path)
    if not mount or mount.filesystem not in ("xfs", *write_back.EXT):
        return None
    for folder in _SPARE_FOLDERS:
        if root.is_dir(folder) and mount_holding(root.resolve(folder), root.disks()) == mount:
            return posixpath.join(root.resolve(folder), f".{quote(encode(path), safe='')}{ending}")
    return None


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
        _copy_attributes(os.path.dirname(original), staged, only=_LABEL)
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
