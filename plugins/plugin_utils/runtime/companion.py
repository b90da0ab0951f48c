"""A process that lives beside ansible-playbook. Ansible's workers end with their task, and run nothing at Ctrl-C."""

from __future__ import annotations

import os
import signal
import time
from pathlib import Path
from typing import Callable

_POLL_SECONDS = 0.2


def accompany_playbook(*, every: float, tick: Callable[[], bool], if_it_ends: Callable[[], None]) -> None:
    """From a task's worker, starts a process that calls `tick` now and then, until that returns False.

    If ansible-playbook ends first, however it does, the process calls `if_it_ends`.
    """
    playbook = os.getppid()
    if os.fork():
        return
    try:
        _detach()
        ticked = float("-inf")
        while _is_running(playbook):
            if time.monotonic() - ticked >= every:
                ticked = time.monotonic()
                if not tick():
                    return
            time.sleep(_POLL_SECONDS)
        if_it_ends()
    finally:
        # Anything else would go on as a second copy of the worker.
        os._exit(0)


def _detach() -> None:
    """Whoever reads Ansible's output, or waits for its worker, must not be kept waiting by our copies of its pipes."""
    os.setsid()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    # Python's objects still name these numbers, so they must not come to stand for files that we open.
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        os.dup2(nothing, descriptor)


def _is_running(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return False
    return state != "Z"
