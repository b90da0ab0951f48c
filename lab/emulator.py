"""The QEMU process of a guest. Any process that knows the folder can see and end it."""

from __future__ import annotations

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import programs
from .errors import LabError

_STOP_SECONDS = 20


class Emulator:
    def __init__(self, folder: Path) -> None:
        # Locked for as long as QEMU lives, so the process group named in it is never a stranger's.
        self._group_file = folder / "running"
        self._launch_file = folder / "launch.json"
        self._log = folder / "qemu.log"

    @property
    def running(self) -> bool:
        try:
            with self._group_file.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except (FileNotFoundError, NotADirectoryError):
            pass
        return False

    def start(self, command: list[str], owner: int, lifetime: int, once: Sequence[str] = ()) -> None:
        """A restart leaves out the arguments in `once`."""
        limited = ["timeout", "--foreground", f"--kill-after={_STOP_SECONDS}", str(lifetime), *command]
        self._launch_file.write_text(json.dumps([str(owner), *limited]))
        self._launch(once)

    def restart(self) -> None:
        if not self._launch_file.exists():
            raise LabError("The guest has never been started. Start it first.")
        self.stop()
        self._launch()

    def stop(self) -> None:
        """To the guest this is a power cut. QEMU gets to close the disk's file in good order."""
        for request in (signal.SIGTERM, signal.SIGKILL):
            if not self.running:
                return
            with suppress(ProcessLookupError):
                os.killpg(int(self._group_file.read_text()), request)
            deadline = time.monotonic() + _STOP_SECONDS
            while self.running and time.monotonic() < deadline:
                time.sleep(0.05)

    def messages(self) -> str:
        return programs.last_lines(self._log.read_text(errors="replace")) if self._log.exists() else ""

    def _launch(self, once: Sequence[str] = ()) -> None:
        arguments = [*json.loads(self._launch_file.read_text()), *once]
        with self._group_file.open("a") as lock, self._log.open("w") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            keeper = subprocess.Popen(
                [sys.executable, "-I", programs.SOURCES / "keeper.py", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            self._group_file.write_text(str(keeper.pid))
        if keeper.wait():
            raise LabError(f"Cannot start the guest. Is its owner still running?\n{self.messages()}")
