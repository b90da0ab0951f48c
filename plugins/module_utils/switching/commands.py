"""Runs the operator's health, drain and undrain commands. Their text may hold secrets, so messages leave it out."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import Callable, NamedTuple

from ..errors import FleetclockError

RETRY_PAUSE_SECONDS = 5
_QUOTED_BYTES = 500


class Command(NamedTuple):
    text: str
    timeout: float
    attempts: int = 1

    def require(self, what: str, announce: Callable[[float], object] = lambda _seconds: None) -> None:
        """Passes if there is no command, or once it exits with 0. `announce` hears how long each attempt may last."""
        if not self.text.strip():
            return
        for attempt in range(1, self.attempts + 1):
            announce(self.timeout + RETRY_PAUSE_SECONDS)
            failure = self._attempt()
            if failure is None:
                return
            if attempt < self.attempts:
                time.sleep(RETRY_PAUSE_SECONDS)
        tries = f" {self.attempts} times" if self.attempts > 1 else ""
        raise FleetclockError(f"{what} failed{tries}: {failure}.")

    def _attempt(self) -> str | None:
        # A file, since a pipe would stay open in any daemon that the command starts.
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                ["/bin/sh", "-c", self.text],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd="/",
                start_new_session=True,
            )
            try:
                if process.wait(self.timeout) == 0:
                    return None
                failure = f"exit status {process.returncode}"
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                failure = f"no answer in {self.timeout:g} s"
            output.seek(max(output.seek(0, os.SEEK_END) - _QUOTED_BYTES, 0))
            last_words = output.read(_QUOTED_BYTES).decode(errors="replace").strip()
        return f"{failure} ({last_words})" if last_words else failure
