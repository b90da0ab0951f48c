"""A switch that has not been confirmed, and the timer that undoes it when its time runs out.

The timer outlives Ansible's module, so deadman.py ships it as a program: import only what it packs.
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
from ..kernel.sysfs import Choice, Sysfs, Withdrawn
from ..system.atomic import replace_file

# A reboot empties /run, and also undoes the switch.
FOLDER = "run/fleetclock"
FORMAT = 2
POLL_SECONDS = 0.5
# What the controller adds to the pulse file: that it is still there, or that the switch has served its purpose.
BEAT, END = ".", "!"


class Pending(NamedTuple):
    token: str
    name: str
    original: Choice
    offered: list[str]
    delay: float
    deadline: float
    beats: int = 0

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def renewed(self, work_seconds: float = 0) -> Pending:
        return self._replace(deadline=time.monotonic() + work_seconds + self.delay)


def pulse_path(root: Path, token: str) -> Path:
    return root / FOLDER / f"pulse-{token}"


class PendingFile:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.folder = root / FOLDER
        self.sysfs = Sysfs(root)
        self._path = self.folder / "pending.json"

    def make_folder(self) -> None:
        """The login user may reach its pulse file in here, but cannot open the folder, and so cannot lock it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o711)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The one lock that arming, confirming and rolling back share."""
        self.make_folder()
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
        if fields["format"] > FORMAT:
            raise FleetclockError(f"Another release of fleetclock has a switch under way ({self._path}). Wait for it.")
        known = {name: fields[name] for name in Pending._fields if name in fields}
        return Pending(**{**known, "original": Choice(*fields["original"])})

    def write(self, pending: Pending) -> None:
        replace_file(self._path, json.dumps({"format": FORMAT, **pending._asdict()}).encode(), mode=0o600, sync=False)

    def open_pulse(self, token: str, uid: int) -> None:
        path = pulse_path(self._root, token)
        path.touch(mode=0o600)
        os.chown(path, uid, -1)

    def after_pulse(self, pending: Pending) -> Pending:
        """Takes in what the controller has said since the last look."""
        try:
            pulse = pulse_path(self._root, pending.token).read_bytes()
        except OSError:
            return pending
        if END.encode() in pulse:
            return pending._replace(deadline=0)
        if len(pulse) == pending.beats:
            return pending
        pending = pending._replace(beats=len(pulse), deadline=max(pending.deadline, pending.renewed().deadline))
        self.write(pending)
        return pending

    def expire(self, pending: Pending) -> None:
        """From here on, the timer rolls back as soon as it gets the lock."""
        pulse_path(self._root, pending.token).unlink(missing_ok=True)
        self.write(pending._replace(deadline=0))

    def clear(self, pending: Pending) -> None:
        pulse_path(self._root, pending.token).unlink(missing_ok=True)
        self._path.unlink()

    def roll_back(self, pending: Pending) -> None:
        """The record stays for as long as another try could succeed."""
        # A full /run must not stop the rollback.
        with suppress(OSError):
            self.expire(pending)
        try:
            self.sysfs.restore(pending.original)
        except Withdrawn:
            self.clear(pending)
            raise
        except FleetclockError as error:
            raise FleetclockError(
                f"COULD NOT RESTORE {pending.original.name}: {error} The host keeps trying, and so does revert."
            ) from error
        self.clear(pending)

    def ready_path(self, token: str) -> Path:
        return self.folder / f"ready-{token}"


def run_timer(root: str, token: str) -> None:
    """Waits until the switch is confirmed, or undoes it when its time runs out. SIGTERM undoes it at once."""
    file = PendingFile(Path(root))
    stop_requests: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _frame: stop_requests.append(number))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("-1000")
    file.ready_path(token).touch()
    last_said = ""
    while True:
        stopping = bool(stop_requests)
        try:
            if not keep_waiting(file, token, stopping=stopping):
                return
        except (FleetclockError, OSError) as error:
            if str(error) != last_said:
                last_said = str(error)
                _say(last_said)
            if stopping:
                return
        time.sleep(POLL_SECONDS)


def keep_waiting(file: PendingFile, token: str, *, stopping: bool) -> bool:
    """Looks at the switch once, and undoes it if it is due. Returns False when nothing is left to wait for."""
    if not file.folder.is_dir():
        return False
    with file.locked():
        pending = file.read()
        if pending is None or pending.token != token:
            return False
        # With a full /run, beats no longer count, and the time runs out.
        with suppress(OSError):
            pending = file.after_pulse(pending)
        if not stopping and pending.seconds_left() > 0:
            return True
        file.roll_back(pending)
        _say(f"{pending.name} was not confirmed; back on {pending.original.name}")
        return False


def _say(text: str) -> None:
    sys.stdout.write(f"fleetclock: {text}\n")
    sys.stdout.flush()
