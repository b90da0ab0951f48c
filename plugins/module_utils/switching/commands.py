"""Runs the operator's health, drain and undrain commands. Their text may hold secrets, so messages leave it out."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO, Callable, NamedTuple

from ..errors import FleetclockError
from ..system.program_output import gist

RETRY_PAUSE_SECONDS = 5
_READ_BYTES = 256 * 1024
# An `echo` that is not piped, redirected or substituted: the operator wrote its words to be read.
_MESSAGE = re.compile(r"\becho\s(?:[^;&|<>`()\n]|>&2)*(?=[;\n]|&&|\|\||\Z)")


class Command(NamedTuple):
    text: str
    timeout: float
    attempts: int = 1
    # Added to our own environment.
    environment: tuple[tuple[str, str], ...] = ()
    folder: str = "/"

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
        """Runs the command once, and says why it failed."""
        # Files, since a pipe would stay open in any daemon that the command starts.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
            failure = self._run(output, complaints)
            if failure is None:
                return None
            private = self._private_text()
            said = [gist(_last_lines(stream), private) for stream in (output, complaints)]
        reason = "; ".join(filter(None, said))
        return f"{failure} ({reason})" if reason else failure

    def _run(self, output: IO[bytes], complaints: IO[bytes]) -> str | None:
        try:
            process = subprocess.Popen(
                ["/bin/sh", "-c", self.text],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=complaints,
                cwd=self.folder,
                env={**os.environ, **dict(self.environment)},
                start_new_session=True,
            )
        except OSError as error:
            return f"it could not be started in {self.folder}: {error.strerror}"
        try:
            status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return f"no answer in {self.timeout:g} s"
        return f"exit status {status}" if status else None

    def _private_text(self) -> str:
        """What no message may repeat: the command less its own messages, and the inherited variables that it names."""
        values = [os.environ.get(name, "") for name in re.findall(r"\$\{?(\w+)", self.text)]
        return "\n".join([_MESSAGE.sub("echo", self.text), *values])


def _last_lines(stream: IO[bytes]) -> str:
    start = stream.seek(max(stream.seek(0, os.SEEK_END) - _READ_BYTES, 0))
    text = stream.read(_READ_BYTES).decode(errors="replace")
    # A line that has lost its start could be a trace.
    return text.partition("\n")[2] if start else text
