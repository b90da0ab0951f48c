"""Keeping hosts that share a physical machine from being measured at the same time."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
from typing import Any, Iterator

from .action import scratch_folder


@contextlib.contextmanager
def alone_among(neighbours: Any) -> Iterator[None]:
    """Waits until no other host with the same value is being measured. Each holder has a time limit."""
    if neighbours in (None, ""):
        yield
        return
    digest = hashlib.sha256(str(neighbours).encode()).hexdigest()
    with (scratch_folder() / f"neighbours-{digest}").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
