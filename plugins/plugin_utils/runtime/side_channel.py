"""Bare commands to a host, sent while a module is at work there. They start far sooner than a module does."""

from __future__ import annotations

import copy
import os
import shlex
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from typing import Any, Iterator

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.loader import connection_loader
from ansible.utils.display import Display

from ...module_utils.system.repeats import CALL_VARIABLE
from ..text.printing import printable
from .watchdog import Progress, end_children, in_background

_LAST_ANSWER_SECONDS = 5
# Of the fields of /proc/PID/stat that follow the name: the parent, and the CPU time with that of ended children.
_PARENT, _TIMES = 1, slice(11, 15)


class SideChannel:
    """Connections of its own to the task's host, opened when first needed. Each serves one command at a time.

    The task's connection will not do, and nor will a copy of it. Under aws_ssm both would write to one shell, and the
    copy would close that shell when it was collected.
    """

    def __init__(self, connection: Any) -> None:
        self._main = connection
        self._lock = threading.Lock()
        self._idle: list[Any] = []
        self._broken: list[Any] = []
        self._calls: list[threading.Thread] = []
        self._stopped = False

    def ask(self, command: str, seconds: float) -> str | None:
        """Runs a command as the login user. None if the host gave no answer in time."""
        answers: list[str] = []
        host = self._main._play_context.remote_addr

        def call() -> None:
            try:
                answers.append(self._run(f"/bin/sh -c {shlex.quote(command)}").decode(errors="replace"))
            except AnsibleConnectionFailure as error:
                # The module's own call reports a host that is lost.
                Display().vvv(f"No answer on the second connection: {error}", host=host)
            except Exception as error:
                # Plugins let the errors of their libraries through. The module's own call may still succeed.
                Display().warning(printable(f"A second connection to {host} failed: {type(error).__name__}: {error}"))

        with self._lock:
            if self._stopped:
                return None
            thread = in_background(call)
            self._calls.append(thread)
        thread.join(seconds)
        if thread.is_alive():
            end_children(thread.native_id or 0)
        return answers[0] if answers else None

    @contextmanager
    def progress_of_modules(self, task: Any) -> Iterator[Progress]:
        """Marks the modules that the task runs meanwhile, and gives the CPU time that they have had on the host."""
        call, earlier = os.urandom(8).hex(), task.environment
        task.environment = [*([earlier] if isinstance(earlier, dict) else earlier or []), {CALL_VARIABLE: call}]
        # The brackets keep the search from finding itself.
        probe = f"grep -l '{CALL_VARIABLE}[=]{call}' /proc/[0-9]*/cmdline; cat /proc/[0-9]*/stat"
        try:
            yield lambda seconds: cpu_ticks(self.ask(f"{{ {probe}; }} 2>/dev/null", seconds) or "")
        finally:
            task.environment = earlier

    def stop(self) -> bool:
        """Takes no more commands. Returns whether it ever had one, and so needs close()."""
        with self._lock:
            self._stopped = True
            return bool(self._calls)

    def close(self) -> None:
        """Only for the end of the task: under paramiko, closing one connection to a host cuts all of them off."""
        deadline = time.monotonic() + _LAST_ANSWER_SECONDS
        for thread in self._calls:
            thread.join(max(deadline - time.monotonic(), 0))
        opened = [connection for connection in (*self._idle, *self._broken) if connection.connected]
        for connection in opened:
            connection.close()
        if opened and self._main.connected:
            # So that the next item of a loop connects anew.
            self._main.close()

    def _run(self, command: str) -> bytes:
        if hasattr(self._main, "get_chain"):
            # Mitogen. Its calls may come from any thread, but it can set a connection up only inside an action.
            return bytes(copy.copy(self._main).exec_command(command, sudoable=False)[1])
        with self._lock:
            connection = self._idle.pop() if self._idle else self._new_connection()
        try:
            _status, output, _errors = connection.exec_command(command, sudoable=False)
        except Exception:
            self._broken.append(connection)
            raise
        self._idle.append(connection)
        return bytes(output)

    def _new_connection(self) -> Any:
        """Makes it as Ansible made the task's, with the same options but no `become`. It connects on first use."""
        context = self._main._play_context.copy()
        connection = connection_loader.get(context.connection, context, new_stdin=None)
        connection._options = dict(self._main._options)
        return connection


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
