"""Running a program under a time limit, with nothing of it left running afterwards."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

from ..errors import FleetclockError

_QUOTED_CHARACTERS = 600


class ProgramFailed(FleetclockError):
    """A program could not start, crashed, or ended with an error of its own."""


class ProgramStopped(FleetclockError):
    """A program ran into its time limit, or something else on the host killed it."""


def run_program(
    command: Sequence[str | Path],
    *,
    seconds: float,
    name: str | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str | None] | None = None,
) -> str:
    """Returns the standard output. `env` changes our own environment; None removes a variable."""
    name = name or Path(command[0]).name
    try:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env={key: value for key, value in {**os.environ, **(env or {})}.items() if value is not None},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise ProgramFailed(f"{name} could not be started: {error.strerror}") from error
    try:
        output, complaints = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        raise out_of_time(name, seconds) from None
    finally:
        _end_group(process)
    check_exit(name, process.returncode, output, complaints)
    return output


def _end_group(process: subprocess.Popen[str]) -> None:
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    # A process stuck in the kernel cannot be killed, and must not hold us up.
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=2)


def out_of_time(name: str, seconds: float) -> ProgramStopped:
    return ProgramStopped(f"{name} did not finish within its time limit of {seconds:g} s and was stopped")


def check_exit(name: str, status: int, output: str, complaints: str) -> None:
    """Raises unless the program succeeded. A negative status is a signal."""
    last_words = (complaints.strip() or output.strip())[-_QUOTED_CHARACTERS:]
    said = f": {last_words}" if last_words else ""
    if status > 0:
        raise ProgramFailed(f"{name} ended with status {status}{said}")
    if -status in (signal.SIGKILL, signal.SIGTERM):
        raise ProgramStopped(f"{name} was killed by {signal.Signals(-status).name}, perhaps for lack of memory{said}")
    if status < 0:
        raise ProgramFailed(f"{name} crashed with signal {-status} ({signal.strsignal(-status)}){said}")
