"""Asking JVMs for the names of their compiled methods. This is the one thing that a workload ever notices."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
from typing import Iterator, Sequence

from ..errors import FleetclockError
from ..system.process import run_program
from . import processes

MAX_JVMS, ATTACH_SECONDS = 8, 20
_NO_OPTIONS = dict.fromkeys(("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"))


@contextlib.contextmanager
def symbol_maps(pids: Sequence[int]) -> Iterator[list[str]]:
    """Has JVMs write symbol maps, and yields why some did not. Maps that were there before are used, and stay."""
    problems = [f"only the {MAX_JVMS} busiest JVMs were asked"] if len(pids) > MAX_JVMS else []
    with contextlib.ExitStack() as cleanup:
        for pid in pids[:MAX_JVMS]:
            try:
                _make_map(pid, cleanup)
            except (FleetclockError, OSError) as error:
                problems.append(f"JVM {pid}: {' '.join(str(error).split())}")
        yield problems


def _make_map(pid: int, cleanup: contextlib.ExitStack) -> None:
    status = processes.status(pid)
    # In a container, the JVM writes to its own /tmp under its own number. A link there must not lead us out.
    own_pid = status.get("NSpid", [str(pid)])[-1]
    folder = os.open(f"/proc/{pid}/root/tmp", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    cleanup.callback(os.close, folder)
    name = f"perf-{own_pid}.map"
    if _exists(name, folder):
        return
    # jcmd knocks with SIGQUIT, which ends a process that does not catch it.
    catches_quit = int(status.get("SigCgt", ["0"])[0], 16) >> (signal.SIGQUIT - 1) & 1
    if not catches_quit and not _exists(f".java_pid{own_pid}", folder):
        raise FleetclockError("it does not accept an attach")
    # Never the JVM's own jcmd: we are root, and whoever owns the JVM chose that file.
    if not shutil.which("jcmd"):
        raise FleetclockError("there is no jcmd on PATH; install a JDK")
    cleanup.callback(_remove, name, folder)
    run_program(["jcmd", "-J-XX:-UsePerfData", str(pid), "Compiler.perfmap"], seconds=ATTACH_SECONDS, env=_NO_OPTIONS)
    if not _exists(name, folder):
        raise FleetclockError("it wrote no map; Compiler.perfmap needs Java 17 or newer")


def _exists(name: str, folder: int) -> bool:
    try:
        os.stat(name, dir_fd=folder, follow_symlinks=False)
    except OSError:
        return False
    return True


def _remove(name: str, folder: int) -> None:
    with contextlib.suppress(OSError):
        os.unlink(name, dir_fd=folder)
