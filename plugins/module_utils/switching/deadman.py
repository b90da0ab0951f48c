"""The dead-man switch: the host goes back to its earlier source by itself unless the controller confirms."""

from __future__ import annotations

import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, cast

from ..errors import FleetclockError
from ..kernel.sysfs import Choice
from ..system.process import run_program
from .pending import Pending, PendingFile

if TYPE_CHECKING:
    from importlib.abc import SourceLoader

# The timer is pending.py, with all that it imports.
_TIMER_FILES = (
    "errors.py",
    "kernel/sources.py",
    "kernel/sysfs.py",
    "switching/pending.py",
    "system/atomic.py",
    "system/machine.py",
    "system/process.py",
)
_TIMER_MAIN = "import sys\nfrom timer.switching.pending import run_timer\nrun_timer(*sys.argv[1:])"
# Nothing is switched yet, so a loaded host may take its time.
START_SECONDS = 240


class DeadMan:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._file = PendingFile(root)

    def pending(self) -> Pending | None:
        return self._file.read()

    def switch(self, name: str, original: Choice, *, token: str, delay: float, login_uid: int | None = None) -> None:
        """Arms the undo, then switches. `token` confirms it, and `login_uid` may send the pulse that keeps it."""
        with self._file.locked():
            other = self._file.read()
            if other:
                raise FleetclockError(describe(other))
            pending = Pending(token, name, original, self._file.sysfs.offered(), delay, 0)
            self._start_timer(token)
            self._file.write(pending.renewed())
            try:
                if login_uid is not None:
                    self._file.open_pulse(token, login_uid)
                self._file.sysfs.select(name)
            except (FleetclockError, OSError):
                self._file.roll_back(pending)
                raise
            # Under a heavy load, the switch itself can take much of the delay.
            self._file.write(pending.renewed())

    def renew(self, token: str, work_seconds: float = 0) -> Pending:
        """Restarts the delay, to begin after a piece of work whose length is bounded."""
        with self._file.locked():
            pending = self._in_time(token).renewed(work_seconds)
            self._file.write(pending)
        return pending

    @contextmanager
    def confirming(self, token: str) -> Iterator[None]:
        """Holds the timer off while the body persists the choice. An error in the body rolls back."""
        with self._file.locked():
            pending = self._in_time(token)
            # If we are killed in the body, the lock falls and the timer need wait no longer.
            try:
                self._file.expire(pending)
                yield
            except Exception:
                self._file.roll_back(pending)
                raise
            self._file.clear(pending)

    def roll_back(self, token: str) -> None:
        """Does nothing if that switch is already over."""
        with self._file.locked():
            pending = self._file.read()
            if pending and pending.token == token:
                self._file.roll_back(pending)

    def roll_back_overdue(self) -> None:
        """Stands in for a timer that was killed, or whose write failed."""
        pending = self.pending()
        if pending and pending.seconds_left() < 0:
            self.roll_back(pending.token)

    def _in_time(self, token: str) -> Pending:
        pending = self._file.read()
        if pending and pending.token == token:
            pending = self._file.after_pulse(pending)
            if pending.seconds_left() > 0:
                return pending
            self._file.roll_back(pending)
        raise too_late(self._file.sysfs.current())

    def _start_timer(self, token: str) -> None:
        program, ready = self._file.folder / f"timer-{token}.zip", self._file.ready_path(token)
        try:
            _pack_timer(program)
            self._launch([sys.executable, "-I", str(program), str(self._root), token], token)
            for _attempt in range(START_SECONDS * 20):
                if ready.exists():
                    return
                time.sleep(0.05)
            raise TimeoutError(f"it gave no sign of life in {START_SECONDS} s")
        except (OSError, FleetclockError) as error:
            raise FleetclockError(f"The rollback timer did not start, so nothing was switched: {error}") from error
        finally:
            program.unlink(missing_ok=True)
            ready.unlink(missing_ok=True)

    def _launch(self, command: list[str], token: str) -> None:
        quiet = subprocess.DEVNULL
        if not (self._root / "run/systemd/system").is_dir():
            subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
            return
        # logind may kill all of a session's processes at logout; a service belongs to no session.
        service = ["systemd-run", f"--unit=fleetclock-rollback-{token}", "--description=fleetclock rollback timer"]
        run_program([*service, *command], seconds=START_SECONDS)


def too_late(current: str) -> FleetclockError:
    return FleetclockError(
        f"Too late: the host had already given up the switch, and runs {current}. Nothing from the controller reached "
        "it for clocksource_rollback_seconds, or it rebooted, or its timer was stopped. Check the network and its load."
    )


def describe(pending: Pending) -> str:
    return (
        f"Another run has switched this host to {pending.name} and not confirmed. Unless it does, the host goes back "
        f"to {pending.original.name} in about {max(pending.seconds_left(), 0):.0f} s. Try again after that."
    )


def _pack_timer(path: Path) -> None:
    # Our own loader has the sources, which need not be files.
    loader, top = cast("SourceLoader", __spec__.loader), Path(__file__).parents[1]
    with zipfile.ZipFile(path, "w") as archive:
        for name in _TIMER_FILES:
            archive.writestr(f"timer/{name}", loader.get_data(str(top / name)))
        for package in ("", "kernel/", "switching/", "system/"):
            archive.writestr(f"timer/{package}__init__.py", "")
        archive.writestr("__main__.py", _TIMER_MAIN)
