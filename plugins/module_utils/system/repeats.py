"""Keeps two copies of a module apart. ssh and aws_ssm send one again when they lose a session."""

from __future__ import annotations

import errno
import os
import signal
import socket
import time
from contextlib import contextmanager
from typing import Iterator

from ..errors import FleetclockError

# The controller sets it anew for each call, so only copies of one call share a value.
CALL_VARIABLE = "FLEETCLOCK_CALL"


@contextmanager
def one_copy_at_a_time(seconds: float) -> Iterator[None]:
    """Waits that long for an earlier copy of this call to end. A copy whose session is closed tidies up, and ends."""
    call = os.environ.get(CALL_VARIABLE)
    if not call:
        yield
        return
    # An abstract socket's name is a lock that needs no root and leaves no file. Nothing connects to it.
    with socket.socket(socket.AF_UNIX) as lock:
        _take(lock, f"\0fleetclock-{call}", seconds)
        earlier = signal.signal(signal.SIGHUP, _hang_up)
        try:
            yield
        finally:
            signal.signal(signal.SIGHUP, earlier)


def _take(lock: socket.socket, name: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            lock.bind(name)
            return
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        if time.monotonic() >= deadline:
            raise FleetclockError(
                f"The connection sent this step twice, and the first copy had not ended after {seconds:g} s. Run again."
            )
        time.sleep(0.1)


def _hang_up(*_: object) -> None:
    # sudo passes the signal on, and the second must not cut the tidying short.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise SystemExit(128 + signal.SIGHUP)
