"""What a reading of the time costs on the source in use, for the record of a change."""

from __future__ import annotations

import ctypes
import time

_TIME_UTC = 1
# Few enough not to burden a slow source.
_CALLS, _BATCHES = 1000, 7


def reading_cost_ns() -> float | None:
    """Times the C library's reading of the wall clock. None where Python cannot call that library."""
    try:
        library = ctypes.CDLL(None)
        search, read_time = library.lfind, library.timespec_get
    except (OSError, AttributeError):
        return None
    now, count = ctypes.create_string_buffer(16), ctypes.c_size_t(_CALLS)
    search.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_size_t, ctypes.c_void_p]
    batches = []
    for _batch in range(_BATCHES):
        # CPU time leaves out the turns of other processes, and is exact even on a source that only ticks.
        began = time.thread_time_ns()
        # A loop in Python would cost more than the call. This is one in C: a search of items of no size, which
        # calls timespec_get(now, TIME_UTC) to compare each, and never finds a match.
        search(now, _TIME_UTC, ctypes.byref(count), 0, read_time)
        batches.append(time.thread_time_ns() - began)
    return round(sorted(batches)[_BATCHES // 2] / _CALLS, 1)
