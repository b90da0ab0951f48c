"""Processes as /proc shows them. Command lines and environments can hold secrets, and are never read."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import NamedTuple

_GO_NOTE = b"\x04\x00\x00\x00Go\x00\x00"


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    # With the pid, this tells a process from a later one that got its number.
    started: int
    # Its own and that of the children it has waited for.
    cpu_seconds: float
    ended: bool


def read(pid: int, name: str, size: int = -1) -> bytes:
    """Reads a file of a process. Empty if the process is gone, or closed to us."""
    try:
        with open(f"/proc/{pid}/{name}", "rb") as stream:
            return stream.read(size)
    except OSError:
        return b""


def process(pid: int) -> Process | None:
    head, _bracket, tail = read(pid, "stat").decode("utf-8", "replace").rpartition(") ")
    fields = tail.split()
    if not fields:
        return None
    return Process(
        pid=pid,
        name=head.partition("(")[2],
        parent=int(fields[1]),
        started=int(fields[19]),
        cpu_seconds=sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"),
        # A main thread that has left shows as a zombie while the others run on.
        ended=fields[0] in "ZX" and int(fields[17]) <= 1,
    )


def status(pid: int) -> dict[str, list[str]]:
    lines = (line.partition(":") for line in read(pid, "status").decode("utf-8", "replace").split("\n"))
    return {name: values.split() for name, _colon, values in lines}


def everyone() -> list[Process]:
    found = (process(int(name)) for name in os.listdir("/proc") if name.isdigit())
    return [one for one in found if one and one.pid != os.getpid()]


def family(pid: int) -> list[Process]:
    """The process and all its descendants."""
    children: dict[int, list[Process]] = defaultdict(list)
    members: list[Process] = []
    for one in everyone():
        if one.pid == pid:
            members.append(one)
        else:
            children[one.parent].append(one)
    for member in members:
        members.extend(children.pop(member.pid, ()))
    return members


def is_jvm(pid: int) -> bool:
    return b"/libjvm.so" in read(pid, "maps")


def is_go(pid: int) -> bool:
    return _GO_NOTE in read(pid, "exe", 64 * 1024)
