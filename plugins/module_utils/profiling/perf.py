"""Runs perf, to sample stacks and count time system calls: bounded in time and size, with nothing left behind."""

from __future__ import annotations

import contextlib
import glob
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Iterator, NamedTuple, Sequence

from ..errors import FleetclockError
from ..system.process import ProgramFailed, run_program
from ..system.tree import Tree
from .target import Target

READ_SECONDS = 300
# perf must read every thread's mappings before it starts.
START_SECONDS = 60
STACK_BYTES = 4096
# No settings of the user's, and no search for symbols on the network.
ENVIRONMENT = {"LC_ALL": "C", "PERF_CONFIG": "/dev/null", "DEBUGINFOD_URLS": ""}
# Without these two, perf copies every sampled binary to ~/.debug.
_RECORD = ["perf", "record", "--no-buildid", "--no-buildid-cache"]
_INSTALL = "Install linux-perf (Debian), linux-tools-$(uname -r) (Ubuntu) or perf (Red Hat, Amazon, SUSE)."

_CALLS = ("clock_gettime", "gettimeofday", "time")


class Sampling(NamedTuple):
    event: str
    hertz: int
    stacks: str
    seconds: int
    max_bytes: int


class Window(NamedTuple):
    seconds: float
    cores: float
    capped: bool


def usable_event() -> str:
    """Picks the event to sample. It tries perf on a process of our own, so that a refusal comes at once."""
    if not shutil.which("perf"):
        raise FleetclockError(f"There is no perf on PATH. {_INSTALL}")
    try:
        run_program(["perf", "version"], seconds=30, env=ENVIRONMENT)
    except ProgramFailed as error:
        raise FleetclockError(f"perf does not run on this kernel: {error}. {_INSTALL}") from None
    if glob.glob("/sys/bus/event_source/devices/*/events/cpu[-_]cycles"):
        with contextlib.suppress(FleetclockError):
            # perf takes cpu-clock by itself where the counter turns out to be missing.
            return "cpu-clock" if "cpu-clock" in _try_event("cycles") else "cycles"
    _try_event("cpu-clock")
    return "cpu-clock"


def can_unwind() -> bool:
    with contextlib.suppress(ProgramFailed):
        features = run_program(["perf", "version", "--build-options"], seconds=30, env=ENVIRONMENT)
        return any("unwind" in line and "[ on" in line for line in features.splitlines())
    return False


class Recording:
    """One run of perf record. Its file never has a name, so it is gone even if we are killed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._path = f"/proc/self/fd/{file.fileno()}"

    def record(self, target: Target, settings: Sampling) -> Window:
        # Idle samples would fill the file; `I` leaves them out, and not every hardware counter takes it.
        event = "cpu-clock:I" if settings.event == "cpu-clock" else settings.event
        stacks = f"dwarf,{STACK_BYTES}" if settings.stacks == "dwarf" else "fp"
        arguments = ["-e", event, "-F", str(settings.hertz), "--call-graph", stacks, *target.selection()]
        # perf ends with its `sleep`, whatever becomes of us. It signals that child alone.
        command = [*_RECORD, "-o", self._path, *arguments, "--", "sleep", str(settings.seconds)]
        began, cpu_before = time.monotonic(), target.cpu_seconds()
        with self._running(command) as perf:
            # For the buffers that perf still empties after we stop it; past that, the kernel stops it.
            hard_limit = 2 * settings.max_bytes + (os.cpu_count() or 1) * 2**20
            with contextlib.suppress(OSError, ValueError):
                resource.prlimit(perf.pid, resource.RLIMIT_FSIZE, (hard_limit, hard_limit))
            capped = self._wait_for(perf, target, settings)
            elapsed = time.monotonic() - began
            cores = max(target.cpu_seconds() - cpu_before, 0) / elapsed
        return Window(min(elapsed, float(settings.seconds)), cores, capped)

    def lines(self) -> Iterator[str]:
        # --force accepts a JVM's symbol map, which belongs to the JVM's user. Inlined frames would need addr2line.
        options = ["--force", "--no-inline", "-F", "comm,pid,tid,period,ip,sym,dso"]
        with self._running(["nice", "perf", "script", "-i", self._path, *options], stdout=subprocess.PIPE) as perf:
            limit = threading.Timer(READ_SECONDS, perf.kill)
            limit.start()
            try:
                yield from (line.decode("utf-8", "replace") for line in perf.stdout or ())
            finally:
                limit.cancel()

    def try_event(self, event: str) -> str:
        with self._running([*_RECORD, "-o", self._path, "-e", event, "-F", "99", "--", "true"]):
            pass
        with self._running(["perf", "evlist", "-v", "-i", self._path], stdout=subprocess.PIPE) as perf:
            return bytes(perf.communicate(timeout=START_SECONDS)[0]).decode("utf-8", "replace")

    def _wait_for(self, perf: subprocess.Popen[bytes], target: Target, settings: Sampling) -> bool:
        """Waits for the recording to end. True if the size cap ended it."""
        began = time.monotonic()
        while True:
            finished, spent = perf.poll() is not None, time.monotonic() - began
            if target.has_ended():
                raise FleetclockError(
                    f"The {target.label} ended or restarted after {spent:.0f} of {settings.seconds} s, so there is no "
                    "share. Profile it while it runs, or lower timer_profile_seconds."
                )
            if finished:
                return False
            if os.fstat(self._file.fileno()).st_size >= settings.max_bytes:
                perf.send_signal(signal.SIGINT)
                return True
            if spent > settings.seconds + START_SECONDS:
                raise FleetclockError(f"perf had not finished after {spent:.0f} s. Check the host's load.")
            time.sleep(0.1)

    @contextlib.contextmanager
    def _running(self, command: Sequence[str], stdout: int = subprocess.DEVNULL) -> Iterator[subprocess.Popen[bytes]]:
        with _nameless() as complaints:
            perf = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=complaints,
                pass_fds=[self._file.fileno()],
                env={**os.environ, **ENVIRONMENT},
                start_new_session=True,
            )
            try:
                yield perf
                status = perf.wait(timeout=START_SECONDS)
            except subprocess.TimeoutExpired:
                raise FleetclockError(f"perf did not end within {START_SECONDS} s. Check the host's load.") from None
            finally:
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(perf.pid, signal.SIGKILL)
                    perf.wait(timeout=2)
            # Interrupted, perf ends its `sleep` with SIGTERM and then takes that signal itself.
            if status not in (0, -signal.SIGINT, -signal.SIGTERM):
                complaints.seek(0)
                raise _failure(status, complaints.read(64 * 1024).decode("utf-8", "replace"))


@contextlib.contextmanager
def recording() -> Iterator[Recording]:
    with _nameless() as file:
        yield Recording(file)


def room_for(max_bytes: int) -> int:
    """The bytes that a recording may take, so that it is never what fills a disk."""
    folder = tempfile.gettempdir()
    room = min(max_bytes, shutil.disk_usage(folder).free // 4)
    if room < 2**20:
        raise FleetclockError(f"{folder} has no room for a recording. Free some space, or set TMPDIR.")
    return room


def _nameless() -> IO[bytes]:
    try:
        return tempfile.TemporaryFile()
    except OSError as error:
        raise FleetclockError(
            f"Cannot make a temporary file: {error.strerror}. Set TMPDIR to a writable folder."
        ) from None


def _try_event(event: str) -> str:
    with recording() as trial:
        opened = trial.try_event(event)
    # Unprivileged, perf quietly leaves the kernel out, and with it most of what a slow clocksource costs.
    if "exclude_kernel: 1" in opened:
        raise _no_permission("may not sample the kernel, so the share would be too low")
    return opened


def _failure(status: int, said: str) -> FleetclockError:
    if any(words in said for words in ("perf_event_paranoid", "ermission", "not permitted")):
        return _no_permission("was refused permission")
    if status == -signal.SIGKILL:
        return FleetclockError(
            f"perf was killed, for lack of memory or after {READ_SECONDS} s of reading. Lower timer_profile_seconds."
        )
    return FleetclockError(f"perf ended with status {status}: {' '.join(said.split())[:400]}")


def _no_permission(what: str) -> FleetclockError:
    level = Tree().text("/proc/sys/kernel/perf_event_paranoid") or "unknown"
    return FleetclockError(
        f"perf {what} (user {os.geteuid()}, kernel.perf_event_paranoid {level}). Profile as root, with "
        "timer_profile_become. A container also needs CAP_PERFMON; or profile the process from its host."
    )


def syscalls_per_second(target: Target, profile_seconds: int) -> float:
    """Counts time system calls. Tracing slows every system call a little, so it is brief, and apart from sampling."""
    milliseconds = max(200, 10 * profile_seconds)
    events = ",".join(_syscall_events())
    command = ["perf", "stat", "--log-fd", "1", "-x", ",", "-I", str(milliseconds), "-e", events, *target.selection()]
    sleep = ["--", "sleep", str(milliseconds / 1000 + 0.05)]
    return rate_in(run_program([*command, *sleep], seconds=START_SECONDS, env=ENVIRONMENT))


def rate_in(output: str) -> float:
    """Reads the rate from perf stat's first interval. A task that never ran in it is `<not counted>`."""
    rows = [line.strip().split(",") for line in output.splitlines() if ",syscalls:" in line]
    counts = [row[1].replace("<not counted>", "0") for row in rows if row[0] == rows[0][0]]
    if not counts or not all(count.isdigit() for count in counts):
        raise FleetclockError("perf stat gave no counts")
    return sum(map(int, counts)) / float(rows[0][0])


def _syscall_events() -> list[str]:
    # Left to look for it, perf would mount tracefs and leave it mounted.
    mounts = (line.split() for line in Tree().text("/proc/mounts").splitlines())
    folders = [Path(mount[1]) for mount in mounts if mount[2:3] == ["tracefs"]]
    if not folders:
        raise FleetclockError("tracefs is not mounted; mount it at /sys/kernel/tracing")
    calls = [call for call in _CALLS if Tree(folders[0]).text(f"events/syscalls/sys_enter_{call}/id")]
    if not calls:
        raise FleetclockError("this kernel has no system call tracepoints, or they need root")
    return [f"syscalls:sys_enter_{call}" for call in calls]
