"""Notes how threads end while a switch is on trial, from the kernel's process events.

Once a parent has reaped its child, nothing else tells a death from an ordinary end: the log is rate-limited, and has no
record of a filter that traps or returns an error.
"""

from __future__ import annotations

import os
import signal
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, Container, NamedTuple

from ..system.tree import Tree

_NETLINK_CONNECTOR, _PROCESS_EVENTS, _LISTEN, _DONE, _EXIT = 11, 1, 1, 3, 0x80000000
# A netlink header, a connector header, and the request.
_REQUEST = struct.Struct("=IHHII IIIIHH I")
# After those headers: the kind of event, then the thread, its process and its wait status.
_EVENT = struct.Struct("=36x I12x III")
_BUFFER_BYTES = 4 * 1024 * 1024
_POLL_SECONDS = 1
_MOST_SECONDS = 3600


class Exit(NamedTuple):
    pid: int
    tid: int
    status: int

    @property
    def signal(self) -> int:
        """The one that killed it, or 0."""
        return self.status & 0x7F

    @property
    def code(self) -> int:
        return self.status >> 8


def listen(path: Path, tids: Container[int], wanted: Callable[[], bool]) -> None:
    """Leaves a process behind that notes in `path` the end of those threads, and of any that SIGSYS kills.

    It ends when the file is removed, or is no longer `wanted`. Where the kernel gives no events, there is no file.
    """
    with suppress(OSError), _subscribe() as events, path.open("xb", buffering=0) as notes:
        child = os.fork()
        if child:
            os.waitpid(child, 0)
            return
        try:
            _detach(keep=(events.fileno(), notes.fileno()))
            _take_notes(events, notes.fileno(), tids, wanted)
        finally:
            os._exit(0)


def read(path: Path) -> dict[int, Exit]:
    """The first end that was noted for each thread's number."""
    found: dict[int, Exit] = {}
    for line in Tree(path.parent).text(path.name).splitlines():
        # A full /run cuts a line short.
        with suppress(TypeError):
            ended = Exit(*map(int, line.split()))
            found.setdefault(ended.tid, ended)
    return found


def _subscribe() -> socket.socket:
    events = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_CONNECTOR)
    events.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    events.bind((0, _PROCESS_EVENTS))
    events.send(_REQUEST.pack(_REQUEST.size, _DONE, 0, 0, 0, _PROCESS_EVENTS, 1, 0, 0, 4, 0, _LISTEN))
    return events


def _detach(keep: tuple[int, int]) -> None:
    """Goes on as a daemon, which holds neither the step's lock nor Ansible's pipes."""
    os.setsid()
    if os.fork():
        os._exit(0)
    os.chdir("/")
    low, high = sorted(keep)
    os.closerange(0, low)
    os.closerange(low + 1, high)
    os.closerange(high + 1, min(os.sysconf("SC_OPEN_MAX"), 65536))


def _take_notes(events: socket.socket, notes: int, tids: Container[int], wanted: Callable[[], bool]) -> None:
    events.settimeout(_POLL_SECONDS)
    end = time.monotonic() + _MOST_SECONDS
    while os.fstat(notes).st_nlink and time.monotonic() < end and wanted():
        next_look = time.monotonic() + _POLL_SECONDS
        while time.monotonic() < next_look:
            # Silence is a time-out, and a flood that overran the buffer is ENOBUFS.
            with suppress(OSError, struct.error):
                kind, tid, pid, status = _EVENT.unpack_from(events.recv(256))
                if kind == _EXIT and (tid in tids or Exit(pid, tid, status).signal == signal.SIGSYS):
                    os.write(notes, f"{pid} {tid} {status}\n".encode())
