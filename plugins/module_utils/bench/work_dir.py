"""The folder on a host that caches the programs, and whose lock lets one of them run at a time."""

from __future__ import annotations

import base64
import contextlib
import errno
import math
import re
import stat
from pathlib import Path
from typing import Iterator

from ..boot.files.root import Root
from ..errors import FleetclockError
from ..shell.machine import ShellMachine, error_in
from ..shell.protocol import Answer, Question, call
from ..system.trusted_paths import make_trusted_folder
from .scripts import FUNCTIONS

DEFAULT = "~/.cache/fleetclock"
_ELSEWHERE = "or set timer_bench_work_dir to another folder."
_CLOSED = (errno.EROFS, errno.EACCES, errno.EPERM)
# What a script may take beyond its programs.
_SCRIPT_SECONDS = 30
_DIGEST = re.compile(r"(?m)^(\w{64}) [ *](.+)$")


class Unsuitable(FleetclockError):
    """The host's policy keeps us from writing or executing there. Another folder may do."""


class WorkDir:
    def __init__(self, name: str, machine: ShellMachine, lock_seconds: int = 0) -> None:
        self.machine, self._lock_seconds = machine, lock_seconds
        self.path = Path(machine.expand_home(name))
        if not self.path.is_absolute():
            raise FleetclockError(f"timer_bench_work_dir {name!r} must be an absolute path, or start with ~/.")
        # Each user has a folder of their own, so that root never runs what someone else could replace.
        self.programs = self.path / f"programs-{machine.identity().user_id}"
        self._digests: dict[str, str] | None = None

    def prepare(self) -> None:
        if "noexec" in self._mount_options():
            raise Unsuitable(f"The work folder {self.path} is mounted noexec. Mount it with exec, {_ELSEWHERE}")
        with explained(self.path):
            for folder in (self.path, self.programs):
                make_trusted_folder(folder, "timer_bench_work_dir", self.machine)
            status = self.machine.status(str(self.programs))
        if status.user_id != self.machine.identity().user_id or status.mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise FleetclockError(f"Other users can write to {self.programs}. Remove it, {_ELSEWHERE}")

    @property
    def is_read_only(self) -> bool:
        return "ro" in self._mount_options()

    def digest_of(self, program: str) -> str | None:
        """None unless the folder holds it, ready to run."""
        if self._digests is None:
            question = ("digests", str(self.programs))
            self._note(self.machine.ask(*question, script=FUNCTIONS + call(*question)))
        return (self._digests or {}).get(program)

    def store(self, programs: dict[str, bytes]) -> None:
        steps = [call("store", self.programs, name, base64.b64encode(data).decode()) for name, data in programs.items()]
        answers = self.locked("\n".join([*steps, call("digests", self.programs)]))
        for name in programs:
            answer = answers.get(("store", name), Answer(b"", "1"))
            if not answer.succeeded:
                with explained(self.path):
                    raise error_in(answer.text)
        self._note(answers.get(("digests", str(self.programs)), Answer(b"", "0")))

    def locked(self, script: str, seconds: float = 0) -> dict[Question, Answer]:
        """Runs a script while no other benchmark runs a program from here."""
        lock = call("lock", self.programs, self._lock_seconds, math.ceil(seconds) + _SCRIPT_SECONDS)
        whole = f"{FUNCTIONS}\n(\n{lock} || exit\n{script}\n)"
        answers = self.machine.exchange(whole, seconds + self._lock_seconds)
        refusal = answers.get(("refused",))
        if refusal is None:
            return answers
        if refusal.status == "held":
            raise FleetclockError(
                f"Another benchmark still holds the lock on {self.path} after {self._lock_seconds:g} s. "
                "Let it finish, or raise timer_bench_lock_seconds."
            )
        with explained(self.path):
            raise error_in(refusal.text or "it has gone, or cannot be read")

    def _note(self, listing: Answer) -> None:
        self._digests = {name: digest for digest, name in _DIGEST.findall(listing.text)}

    def _mount_options(self) -> list[str]:
        try:
            mount = Root("/", live=True, machine=self.machine).mount_of(str(self.programs))
        except FleetclockError:
            return []
        return mount.options if mount else []


def others(machine: ShellMachine) -> list[str]:
    """Where the programs go if the home folder will not do. Each is the login's own."""
    user, session = machine.identity().user_id, machine.variable("XDG_RUNTIME_DIR")
    return [
        *(["/var/cache/fleetclock"] if user == 0 else []),
        f"/var/tmp/fleetclock-{user}",
        *([f"{session}/fleetclock"] if session.startswith("/") else []),
        f"/tmp/fleetclock-{user}",
    ]


def prepared(name: str, machine: ShellMachine, lock_seconds: int) -> WorkDir:
    """A folder that the operator named is used or refused. Only the default gives way to another."""
    tried = [name, *others(machine)] if name == DEFAULT else [name]
    for candidate in tried:
        work_dir = WorkDir(candidate, machine, lock_seconds)
        try:
            if name != DEFAULT or not work_dir.is_read_only:
                work_dir.prepare()
                return work_dir
        except Unsuitable:
            if name != DEFAULT:
                raise
    raise FleetclockError(
        f"The login may not both write and execute in any of: {', '.join(tried)}. Give it a folder of its own on a "
        "file system that is mounted rw and exec, such as /opt/fleetclock, and set timer_bench_work_dir to that."
    )


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turns a failure to write below the work folder into advice."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FleetclockError(
                f"The work folder {folder} is full: {error.strerror}. Free some space, {_ELSEWHERE}"
            ) from error
        raise (Unsuitable if error.errno in _CLOSED else FleetclockError)(
            f"Cannot use the work folder {folder}: {error.strerror}. Make it a writable folder, {_ELSEWHERE}"
        ) from error
