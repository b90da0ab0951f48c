"""Showing that a long step is alive, and giving up on a host that has stopped answering."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from pathlib import Path
from typing import Callable, Iterator

from ..module_utils.errors import FleetclockError

REPORT_EVERY_SECONDS = 10


class _Expired(BaseException):
    """Not an Exception, so that Ansible's connection retries let it through."""


@contextlib.contextmanager
def watched(report: Callable[[int], None], *, limit: float | None = None, otherwise: str = "") -> Iterator[None]:
    """Calls report(seconds) now and then. After `limit` seconds, the block ends in FleetclockError(otherwise)."""
    done, started = threading.Event(), time.monotonic()
    deadline = started + (limit or float("inf"))

    def watch() -> None:
        while not done.wait(min(REPORT_EVERY_SECONDS, deadline - time.monotonic())):
            if time.monotonic() >= deadline:
                # SIGALRM belongs to Ansible's own task timeout.
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)
                return
            report(round(time.monotonic() - started))

    def expire(*_: object) -> None:
        if not done.is_set():
            raise _Expired

    earlier_handler = signal.signal(signal.SIGUSR2, expire)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except _Expired:
        _end_children()
        raise FleetclockError(otherwise) from None
    finally:
        done.set()
        watcher.join()
        signal.signal(signal.SIGUSR2, earlier_handler)


def _end_children() -> None:
    """The ssh client would otherwise wait on for ever. A worker process serves one host, so it has no others."""
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)
