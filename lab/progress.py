"""Tells whoever waits for a build that it is still going."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def step(title: str, every: float = 15) -> Iterator[None]:
    """Whole lines, so that it reads the same in a terminal and in a log."""
    began, finished = time.monotonic(), threading.Event()

    def say(state: str) -> None:
        print(f"{title}: {state} {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)

    def tick() -> None:
        while not finished.wait(every):
            say("still working after")

    print(title, file=sys.stderr, flush=True)
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()
    say("done in")
