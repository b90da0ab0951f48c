"""Gets changes out of a file system's log and into their places on the disk, which is all that a boot loader reads.

fsync promises only that the kernel will find a change after it has replayed the log.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import posixpath
import re
import signal
import time
from contextlib import contextmanager, suppress
from typing import Iterable, Iterator

from ...errors import FleetclockError
from ...system.atomic import sync_folder
from .root import Mount, Root, mount_holding

EXT = ("ext2", "ext3", "ext4")
_FAT = ("vfat", "msdos")
_LOADER_FOLDERS = ("/boot/", "/efi/")
_FIFREEZE, _FITHAW = 0xC0045877, 0xC0045878
_EXT4_IOC_CHECKPOINT = 0x4004662B
_XFS_PERIOD = "/proc/sys/fs/xfs/xfssyncd_centisecs"
_LONGEST_XFS_PERIOD_SECONDS = 60
_POLL_SECONDS = 0.1
_WAIT_SECONDS = 180


def loader_mount(root: Root, path: str) -> Mount | None:
    """The mount from which a boot loader reads that path, if one does."""
    resolved = root.resolve(path)
    return mount_holding(resolved, root.disks()) if resolved.startswith(_LOADER_FOLDERS) else None


def check_possible(root: Root, path: str) -> None:
    """Refuses an XFS whose log we could neither empty nor wait for."""
    mount = loader_mount(root, path)
    if not mount or mount.filesystem != "xfs" or _may_freeze(root, mount):
        return
    if _log_position(root, mount, "tail") is None:
        raise FleetclockError(
            f"{path} is on XFS, and /sys/fs/xfs does not show when a change has left its log, "
            "which GRUB cannot read. Mount /sys, and run again."
        )
    seconds = int(root.system().read(_XFS_PERIOD) or 0) // 100
    if seconds > _LONGEST_XFS_PERIOD_SECONDS:
        raise FleetclockError(
            f"{path} is on XFS, which is set to keep changes for {seconds} s in its log, where GRUB cannot read them. "
            "Set fs.xfs.xfssyncd_centisecs back to 3000, and run again."
        )


def write_back(root: Root, mount: Mount, paths: list[str]) -> None:
    """Returns when a boot loader would see those files and folders of a mount as the kernel does."""
    real_paths = [root.outside(path) for path in paths if root.exists(path)]
    if mount.filesystem == "xfs":
        if not (_may_freeze(root, mount) and _freeze_and_thaw(root.outside(mount.point))):
            _wait_for_xfs(root, mount, real_paths)
        _sync_device(root, mount)
    elif mount.filesystem in (*EXT, *_FAT):
        # On FAT it is the file's sync, and not the folder's, that points a name at its new content.
        _sync_each(real_paths)
        _sync_device(root, mount)
        if mount.filesystem in EXT:
            _empty_ext4_journal(root, mount)
    else:
        # Btrfs and its like never overwrite, so the loader sees a whole tree. This makes it the newest.
        _sync_file_system(root.outside(mount.point))


def _sync_each(real_paths: Iterable[str]) -> None:
    for path in real_paths:
        if os.path.isdir(path):
            sync_folder(path)
            continue
        with _opened(path) as descriptor:
            os.fsync(descriptor)


def _sync_device(root: Root, mount: Mount) -> None:
    """Writes the metadata that ext4 and FAT keep in the device's cache, and flushes the drive's own.

    Unlike syncfs, this leaves a database's dirty pages alone.
    """
    name = _device_name(root, mount)
    if not name:
        return
    # A container may lack the device, or the right to it.
    with suppress(FileNotFoundError, PermissionError), _opened(root.system().outside(f"/dev/{name}")) as disk:
        os.fsync(disk)


def _empty_ext4_journal(root: Root, mount: Mount) -> None:
    """The device's sync passes over a block that another writer has changed again. One call, so no kill can hurt."""
    if not _is_mounted(root, mount):
        return
    # It needs Linux 5.13, and a journal.
    with suppress(OSError), _opened(root.outside(mount.point)) as descriptor:
        fcntl.ioctl(descriptor, _EXT4_IOC_CHECKPOINT, bytes(4))


def _sync_file_system(folder: str) -> None:
    with _opened(folder) as descriptor:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)


def _may_freeze(root: Root, mount: Mount) -> bool:
    """Only a file system that holds nothing but the boot files.

    A freeze outlives the process that made it, and whatever is to thaw it can be killed too.
    """
    same_device = [other for other in root.disks() if other.device == mount.device]
    only_boot = all(f"{other.point}/".startswith(_LOADER_FOLDERS) for other in same_device)
    return only_boot and mount.source_folder == "/" and _is_mounted(root, mount)


def _is_mounted(root: Root, mount: Mount) -> bool:
    """Whether the folder is really the top of that device, whatever the list of mounts says."""
    folder = root.outside(mount.point)
    device = os.stat(folder).st_dev
    return os.path.ismount(folder) and f"{os.major(device)}:{os.minor(device)}" == mount.device


def _freeze_and_thaw(folder: str) -> bool:
    """Empties the log, and says whether that worked. Each of two processes thaws if the other is killed."""
    with _opened(folder) as descriptor:
        child = os.fork()
        if child == 0:
            status = 1
            try:
                os.setsid()
                signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
                # If someone else has frozen it, this fails, and it is theirs to thaw.
                fcntl.ioctl(descriptor, _FIFREEZE, 0)
                fcntl.ioctl(descriptor, _FITHAW, 0)
                status = 0
            finally:
                os._exit(status)
        _child, status = os.waitpid(child, 0)
        if os.WIFSIGNALED(status):
            with suppress(OSError):
                fcntl.ioctl(descriptor, _FITHAW, 0)
    return status == 0


def _wait_for_xfs(root: Root, mount: Mount, real_paths: list[str]) -> None:
    """Waits until XFS has written these by itself, as it does every 30 s. Nothing else on the host is held up."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        stamps = _time_stamps(real_paths)
        _sync_each(real_paths)
        head = _log_position(root, mount, "head")
        # The tail rests on the newest record when all is written, so there must be one that is newer than ours.
        with _opened(root.outside(mount.point), os.O_TMPFILE | os.O_WRONLY) as nameless:
            os.fsync(nameless)
        while not _tail_has_reached(root, mount, head) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        # What is changed again, if only in its access time, moves to the head of the log unwritten.
        if _tail_has_reached(root, mount, head) and _time_stamps(real_paths) == stamps:
            return
    raise OSError(errno.ETIMEDOUT, f"after {_WAIT_SECONDS} s XFS still has the change only in its log, unseen by GRUB")


def _tail_has_reached(root: Root, mount: Mount, position: tuple[int, int] | None) -> bool:
    tail = _log_position(root, mount, "tail")
    return tail is not None and position is not None and tail >= position


def _log_position(root: Root, mount: Mount, end: str) -> tuple[int, int] | None:
    """The lap and the block at the log's head or tail. All that was logged before the tail is in its place."""
    name = (_device_name(root, mount) or "").replace("/", "!")
    text = root.system().read(posixpath.join("/sys/fs/xfs", name, f"log/log_{end}_lsn"))
    if not text:
        return None
    lap, block = text.split(":")
    return int(lap), int(block)


def _time_stamps(real_paths: list[str]) -> list[tuple[int, int]]:
    return [(status.st_atime_ns, status.st_ctime_ns) for status in map(os.stat, real_paths)]


def _device_name(root: Root, mount: Mount) -> str | None:
    found = re.search(r"(?m)^DEVNAME=(.+)$", root.system().read(f"/sys/dev/block/{mount.device}/uevent") or "")
    return found[1] if found else None


@contextmanager
def _opened(path: str, flags: int = os.O_RDONLY) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
