"""Gets a synced change out of the file system's log, which GRUB does not read, and into its place on the disk."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from .root import Root


def write_back(root: Root, path: str) -> None:
    """ext4 keeps logged metadata in its device's cache. Unlike syncfs, this leaves a database's dirty pages alone."""
    mount = root.mount_of(path) if root.resolve(path).startswith("/boot/") else None
    device = mount and re.search(r"(?m)^DEVNAME=(.+)$", root.read(f"/sys/dev/block/{mount.device}/uevent") or "")
    if not device:
        return
    # A container may lack the device, or the right to it. The change is safe in the log all the same.
    with suppress(OSError), open(root.outside(f"/dev/{device[1]}"), "rb", buffering=0) as disk:
        os.fsync(disk.fileno())
