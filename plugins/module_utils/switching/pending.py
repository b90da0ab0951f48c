"""A switch that has not been confirmed, and the watcher that undoes it when its time runs out.

The watcher outlives Ansible's module, so deadman.py ships it as a program: import only sysfs and errors here.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from ..errors import FleetclockError
from .sysfs import Choice, Sysfs

# A reboot empties /run, and also undoes the switch.
FOLDER = "run/fleetclock"
FORMAT = 1
POLL_SECONDS = 0.5
# A stuck benchmark, or anyone else who holds its lock, must not keep the switch alive for ever.
MAX_BUSY_SECONDS = 1800


class Pending(NamedTuple):
    token: str
    name: str
    original: Choice
    offered: list[str]
    delay: float
    deadline: float
    busy_lock: str | None

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def renewed(self, work_seconds: float = 0) -> Pending:
        return self._replace(deadline=time.monotonic() + work_seconds + self.delay)


class PendingFile:
    def __init__(self, root: Path) -> None:
        self.folder = root / FOLDER
        self.sysfs = Sysfs(root)
        self._path = self.folder / "pending.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The one lock that arming, confirming and rolling back share."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def read(self) -> Pending | None:
        try:
            fields = json.loads(self._path.read_text())
        except FileNotFoundError:
            return None
        if fields.pop("format") != FORMAT:
            raise FleetclockError(f"Another release of fleetclock has a switch under way ({self._path}). Wait for it.")
        return Pending(**{**fields, "original": Choice(*fields["original"])})

    def write(self, pending: Pending) -> None:
        draft = self._path.with_suffix(".new")
        draft.write_text(json.dumps({"format": FORMAT, **pending._asdict()}))
        draft.replace(self._path)

    def clear(self) -> None:
        self._path.unlink()

    def roll_back(self, pending: Pending) -> None:
        try:
            self.sysfs.restore(pending.original)
        finally:
            self.clear()

    def ready_path(self, token: str) -> Path:
        return self.folder / f"watching-{token}"


def watch(root: str, token: str) -> None:
    """Returns once the switch is confirmed or undone. SIGTERM undoes it at once."""
    file = PendingFile(Path(root))
    stop_requests: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _frame: stop_requests.append(number))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("-1000")
    file.ready_path(token).touch()
    busy_until = time.monotonic() + MAX_BUSY_SECONDS
    while _keep_watching(file, token, busy_until, stopping=bool(stop_requests)):
        time.sleep(POLL_SECONDS)


def _keep_watching(file: PendingFile, token: str, busy_until: float, *, stopping: bool) -> bool:
    with file.locked():
        pending = file.read()
        if pending is None or pending.token != token:
            return False
        if not stopping and pending.busy_lock and time.monotonic() < busy_until and _is_held(pending.busy_lock):
            # A full /run must not end the watch.
            with suppress(OSError):
                file.write(pending.renewed(POLL_SECONDS))
            return True
        if not stopping and pending.seconds_left() > 0:
            return True
        try:
            file.roll_back(pending)
            sys.stdout.write(f"fleetclock: {pending.name} was not confirmed; back on {pending.original.name}\n")
        except FleetclockError as error:
            sys.stdout.write(f"fleetclock: {error}\n")
        return False


def _is_held(lock_path: str) -> bool:
    try:
        descriptor = os.open(lock_path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False
