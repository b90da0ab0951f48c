"""Showing that a long step is alive, and giving up on a host that has stopped working."""

from __future__ import annotations

import contextlib
import contextvars
import os
import signal
import threading
import time
from pathlib import Path
from typing import Callable, Iterator

from ...module_utils.errors import FleetclockError

# The pause between two reports doubles, from the first of these to the second.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 10, 300
# Progress buys a minute at a time, and half an hour in all.
GRACE_SECONDS = 60
MOST_GRACE_SECONDS = 1800

# Gets the seconds that it may take. Returns a count that moves while the work does, or None if it cannot tell.
Progress = Callable[[float], "int | None"]


class GivenUp(FleetclockError):
    """A call ran past its time limit."""


class _Expired(BaseException):
    """Not an Exception, so that Ansible's connection retries let it through."""


@contextlib.contextmanager
def limited(
    report: Callable[[int], None], *, limit: float | None = None, otherwise: str = "", progress: Progress | None = None
) -> Iterator[None]:
    """Calls report(seconds) now and then. Past `limit` seconds, the block ends in GivenUp(otherwise) as soon as
    it shows no `progress`."""
    done, ending, started = threading.Event(), threading.Lock(), time.monotonic()
    reasons: list[str] = []

    def pause() -> float:
        return min(FIRST_PAUSE_SECONDS + time.monotonic() - started, LONGEST_PAUSE_SECONDS)

    def lasts_until(seconds: float) -> bool:
        while not done.wait(min(pause(), started + seconds - time.monotonic())):
            if time.monotonic() >= started + seconds:
                return True
            report(round(time.monotonic() - started))
        return False

    def watch() -> None:
        reason = _give_up(lasts_until, limit or float("inf"), otherwise, progress)
        with ending:
            if reason is not None and not done.is_set():
                reasons.append(reason)
                # SIGALRM belongs to Ansible's own task timeout.
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def expire(*_: object) -> None:
        if not done.is_set():
            raise _Expired

    earlier_handler = signal.signal(signal.SIGUSR2, expire)
    in_background(watch)
    try:
        yield
    except _Expired:
        end_children(os.getpid())
        raise GivenUp(reasons[0]) from None
    finally:
        done.set()
        with ending:
            signal.signal(signal.SIGUSR2, earlier_handler)


def in_background(work: Callable[[], None]) -> threading.Thread:
    # Ansible keeps the running task in a context variable.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    return thread


def end_children(thread_id: int) -> None:
    """The ssh client would otherwise wait on for ever. A worker process serves one host, so it has no others."""
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/self/task/{thread_id}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)


def _give_up(
    lasts_until: Callable[[float], bool], limit: float, otherwise: str, progress: Progress | None
) -> str | None:
    """Why, or None if the work ended first."""
    if progress is None:
        return otherwise if lasts_until(limit) else None
    grace = min(GRACE_SECONDS, limit / 2)
    if not lasts_until(limit - grace):
        return None
    began, count, deadline = time.monotonic(), progress(grace), limit
    # A host that has left a bare command unanswered for so long is not asked again, which would take as long.
    is_silent = count is None and time.monotonic() - began >= GRACE_SECONDS
    while lasts_until(deadline):
        if is_silent:
            return otherwise
        earlier, count = count, progress(grace)
        if count is None or count == earlier:
            return otherwise
        spent = limit - grace + time.monotonic() - began
        if spent >= limit + MOST_GRACE_SECONDS:
            return f"The host was still at work after {spent:.0f} s, and was given up. Try again when it is less busy."
        deadline = spent + grace
    return None
