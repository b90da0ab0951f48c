"""Bare commands to a host, sent while a module is at work there. They start far sooner than a module does."""

from __future__ import annotations

import copy
import os
import shlex
from collections import defaultdict
from contextlib import contextmanager, suppress
from typing import Any, Iterator

from .watchdog import Progress, end_children, in_background

_MARKER = "FLEETCLOCK_CALL"
# Of the fields of /proc/PID/stat that follow the name: the parent, and the CPU time with that of ended children.
_PARENT, _TIMES = 1, slice(11, 15)


def ask(connection: Any, command: str, seconds: float) -> str | None:
    """As the login user. None if the host gave no answer in time."""
    answers: list[str] = []

    def call() -> None:
        # The module's own call reports a host that is lost. A copy, since a connection keeps state during a call.
        with suppress(Exception):
            _status, output, _errors = copy.copy(connection).exec_command(
                f"/bin/sh -c {shlex.quote(command)}", sudoable=False
            )
            answers.append(output.decode(errors="replace"))

    thread = in_background(call)
    thread.join(seconds)
    if thread.is_alive():
        end_children(thread.native_id or 0)
    return answers[0] if answers else None


@contextmanager
def progress_of_modules(task: Any, connection: Any) -> Iterator[Progress]:
    """Marks the modules that the task runs meanwhile, and gives the CPU time that they have had on the host."""
    call, earlier = os.urandom(8).hex(), task.environment
    task.environment = [*([earlier] if isinstance(earlier, dict) else earlier or []), {_MARKER: call}]
    # The brackets keep the search from finding itself.
    probe = f"grep -l '{_MARKER}[=]{call}' /proc/[0-9]*/cmdline; cat /proc/[0-9]*/stat"
    try:
        yield lambda seconds: cpu_ticks(ask(connection, f"{{ {probe}; }} 2>/dev/null", seconds) or "")
    finally:
        task.environment = earlier


def cpu_ticks(listing: str) -> int | None:
    """Of the processes whose cmdline files are listed, and all below them. None if there are none."""
    waiting, children, ticks = [], defaultdict(list), {}
    for line in listing.splitlines():
        fields = line.rpartition(")")[2].split()
        if line.startswith("/proc/"):
            waiting.append(line.split("/")[2])
        elif len(fields) >= _TIMES.stop and all(map(str.isdecimal, fields[_TIMES])):
            children[fields[_PARENT]].append(line.split()[0])
            ticks[line.split()[0]] = sum(map(int, fields[_TIMES]))
    found = {}
    while waiting:
        pid = waiting.pop()
        if pid in ticks and pid not in found:
            found[pid] = ticks[pid]
            waiting += children[pid]
    return sum(found.values()) if found else None
