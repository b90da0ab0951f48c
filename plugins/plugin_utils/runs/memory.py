"""Holding many records at once."""

from __future__ import annotations

import gc
from contextlib import contextmanager
from typing import Iterator


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Pauses the garbage collector, which would walk a million live objects again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
