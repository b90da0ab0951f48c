"""Records what a guest writes to its disk, so that the disk can be rebuilt as a power cut at any moment would leave it.

QEMU writes the format of Linux's dm-log-writes: a sector of totals, then for each request a sector and its data.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import NamedTuple

from .machine import quoted

_SECTOR = 512
_FLUSH, _DISCARD = 1, 4


class Request(NamedTuple):
    """A flush has no data. What was written before it is safe, and the rest may reach the medium in any order."""

    offset: int
    data: bytes
    is_flush: bool


def disk(path: Path, log: Path) -> list[str]:
    """QEMU's arguments for a qcow2 disk that is recorded."""
    log.write_bytes(b"")
    recorder = f"driver=blklogwrites,log-sector-size={_SECTOR},log-super-update-interval=1"
    recorded = f"file.driver=qcow2,file.file.filename={quoted(path)},file.cache.no-flush=on"
    record = f"log.driver=file,log.filename={quoted(log)},log.cache.no-flush=on"
    return ["-drive", f"if=virtio,{recorder},{recorded},{record}"]


def count(log: Path) -> int:
    """How many requests there have been so far."""
    with log.open("rb") as file:
        _magic, _version, requests = struct.unpack("<3Q", file.read(24))
    return int(requests)


def requests(log: Path) -> list[Request]:
    """All of them, in order. Stop the guest first."""
    found = []
    with log.open("rb") as file:
        file.seek(_SECTOR)
        for _ in range(count(log)):
            sector, sectors, flags = struct.unpack_from("<3Q", file.read(_SECTOR))
            data = bytes(sectors * _SECTOR) if flags & _DISCARD else file.read(sectors * _SECTOR)
            found.append(Request(sector * _SECTOR, data, bool(flags & _FLUSH)))
    return found
