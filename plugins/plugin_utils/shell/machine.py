"""A host that is asked through its shell. Answers are kept, so one script can fetch ahead all that will be needed.

What it fetches ahead only saves round trips: a question that it did not foresee is asked when it comes up.
"""

from __future__ import annotations

import errno
import math
import os
import posixpath
import re
from typing import Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.kernel.log import OF_INTEREST
from ...module_utils.system.machine import FILE, FOLDER, OTHER, Identity, Machine, Status, UserGroup, failure
from ...module_utils.system.process import ProgramFailed, check_exit, out_of_time
from .protocol import Question, Send, ShellReply, call, exchange

_KINDS = {"f": FILE, "d": FOLDER, "o": OTHER}
_MAX_ROUND_TRIPS = 2000
_ABSENT = ShellReply(b"", "-")
# Compiled here, before Ansible forks a worker for each host.
_HOME = re.compile(r"(?s)~([A-Za-z_][\w.-]*)?(/.*)?", re.ASCII)
_WILDCARD = re.compile(r"[*?[]")
_TIMES = re.compile(r"\d+ (\d{1,12}(?:\.\d+)?) (\d{1,12}(?:\.\d+)?) ")
_EXIT = re.compile(r"(?s)(\d{1,3}) \S+ \S+ (.*)")
_DMESG_LINE = re.compile(r"<(\d{1,4})>(?:\[ *(\d{1,10})\.(\d{6})\](?:\[ *\w+\])? ?)?(.*)")


class ShellMachine(Machine):
    remembers = True

    def __init__(self, send: Send, root: str = "/") -> None:
        self._send, self._root = send, root.rstrip("/")
        self._answers: dict[Question, ShellReply] = {}
        self._ahead = ""
        self.round_trips = 0
        # Why a round trip failed. No other is tried after that, since each could hang as long.
        self.failure: FleetclockError | None = None

    def fetch_ahead(self, script: str) -> None:
        """Sets a script to send with the next question, and again after each forget()."""
        self._ahead = script

    def forget(self) -> None:
        self._answers.clear()

    def exchange(self, script: str, seconds: float = 0) -> dict[Question, ShellReply]:
        """Runs a script on the host, in one round trip. `seconds` is what its programs may take."""
        self.require_answers()
        self.round_trips += 1
        try:
            if self.round_trips > _MAX_ROUND_TRIPS:
                raise FleetclockError(f"The host needs over {_MAX_ROUND_TRIPS} round trips. Check what fills its /etc.")
            return exchange(self._send, script, self._root, seconds)
        except FleetclockError as error:
            self.failure = error
            raise

    def require_answers(self) -> None:
        """Raises if a round trip has failed.

        Readers take an error for a file that is missing or closed, so call this before using what they found.
        """
        if self.failure:
            raise self.failure

    def ask(self, *question: str, script: str = "", seconds: float = 0) -> ShellReply:
        """Gives a kept answer, or else runs `script`: by default the shell function that the first word names."""
        if not self._answers and self._ahead:
            self._answers.update(self.exchange(self._ahead))
        if question not in self._answers:
            self._answers.update(self.exchange(script or call(*question), seconds))
        return self._answers.get(question, _ABSENT)

    def identity(self) -> Identity:
        try:
            architecture, kernel, user_id, glibc = self.ask("identity").words
            return Identity(architecture, kernel, int(user_id), glibc or None)
        except ValueError:
            raise FleetclockError("The host's uname and id gave no usable answer. Check its coreutils.") from None

    def kind(self, path: str) -> str | None:
        return _KINDS.get(self._node(path).status[:1])

    def link(self, path: str) -> str | None:
        return self._node(path).path or None

    def can_run(self, path: str) -> bool:
        return self.kind(path) == FILE and "x" in self._node(path).status

    def read(self, path: str, most: int, holding: str = "") -> bytes:
        self._require(path, FILE, errno.EINVAL)
        question = ("content", path)
        if question in self._answers and not _is_enough(self._answers[question], most):
            del self._answers[question]
        if holding and question not in self._answers:
            if ("lacks", path, holding) not in self._answers:
                self._answers.update(self.exchange(call("holding", path, most, holding)))
            if ("lacks", path, holding) in self._answers:
                return b""
        answer = self.ask(*question, script=call(*question, most))
        if not answer.succeeded:
            raise failure(errno.EIO)
        return answer.body[:most] if holding.encode() in answer.body[:most] else b""

    def names(self, folder: str) -> list[str]:
        self._require(folder, FOLDER, errno.ENOTDIR)
        return sorted(name for name in self.ask("names", folder).words if "/" not in name)

    def glob(self, pattern: str) -> list[str]:
        return sorted(self.ask("glob", pattern).words)

    def first_lines(self, pattern: str) -> dict[str, str]:
        fixed = _WILDCARD.split(pattern)[0]
        found = {}
        for line in self.ask("first_lines", pattern).text.split("\n"):
            if line.startswith(fixed):
                name, _colon, text = line[len(fixed) :].partition(":")
                found[fixed + name] = text
        return found

    def status(self, path: str) -> Status:
        try:
            device, inode, mode, user, group, written = self.ask("status", path).text.split()
            return Status(int(device), int(inode), int(mode, 16), int(user), int(group), int(written) * 10**9)
        except ValueError:
            number = errno.EACCES if self._node(path).status[:1] == "!" else errno.ENOENT
            raise failure(number) from None

    def log_records(self, device: str) -> list[str] | None:
        answer = self.ask("log", device, OF_INTEREST)
        return [_as_record(line) for line in answer.text.splitlines()] if answer.succeeded else None

    def run(self, command: Sequence[str], *, seconds: float) -> str:
        answer = self.ask("run", *command, script=call("run", math.ceil(seconds), *command), seconds=seconds)
        return output_of(answer, posixpath.basename(command[0]), seconds)

    def which(self, program: str) -> str | None:
        answer = self.ask("which_", program)
        return answer.path.rstrip("\n") if answer.succeeded else None

    def variable(self, name: str) -> str:
        """Reads an environment variable. The name is one of our own, since the shell evaluates it."""
        return self.ask("variable", name).path

    def expand_home(self, path: str) -> str:
        """Replaces a leading ~ or ~user. It stays where there is no such home, as with HOME unset."""
        found = _HOME.fullmatch(path)
        if not found:
            return path
        home = self.ask("home", found[1] or "").path
        if not home.startswith("/"):
            return path
        return (home.rstrip("/") + (found[2] or "")) or "/"

    def real_path(self, path: str) -> str:
        answer = self.ask("real_path", path)
        return answer.path.rstrip("\n") if answer.succeeded else path

    def make_folder(self, path: str, mode: int) -> None:
        question = ("make_folder", path, f"{mode:o}")
        # Someone else may have made it first, so what is there now is fetched too.
        answers = self.exchange("\n".join([call(*question), call("node", path), call("status", path)]))
        answer = answers.pop(question, ShellReply(b"", "1"))
        self._answers.update(answers)
        if not answer.succeeded:
            raise error_in(answer.text)

    def user_name(self) -> str | None:
        return self.ask("user_name").text.strip() or None

    def group(self, number: int) -> UserGroup | None:
        fields = self.ask("group", str(number)).text.strip().split(":")
        if len(fields) != 4:
            return None
        return UserGroup(fields[0], [name for name in fields[3].split(",") if name])

    def has_acl(self, path: str) -> bool:
        """Whether the path has an access control list. BusyBox's ls does not show one."""
        return self.ask("mode_text", path).text[10:11] == "+"

    def _node(self, path: str) -> ShellReply:
        known = self._answers.get(("node", path))
        if known:
            return known
        if not path.startswith("/") or "\0" in path:
            return _ABSENT
        self.ask("identity")
        # Nothing lies below what is absent, or beside the names of a folder.
        below, folder = path, posixpath.dirname(path)
        while ("node", path) not in self._answers and below != folder:
            node, names = self._answers.get(("node", folder)), self._answers.get(("names", folder))
            if node and node.status[:1] != "d":
                return ShellReply(b"", "!") if node.status[:1] == "!" else _ABSENT
            name = posixpath.basename(below).encode(errors="surrogateescape")
            if names and name.strip(b".") and b"\0%b\0" % name not in b"\0" + names.body:
                return _ABSENT
            if node:
                break
            below, folder = folder, posixpath.dirname(folder)
        return self.ask("node", path, script=call("reach", path))

    def _require(self, path: str, kind: str, otherwise: int) -> None:
        status = self._node(path).status
        if status[:1] in _KINDS and _KINDS[status[:1]] != kind:
            raise failure(otherwise)
        if status[:1] == "-":
            raise failure(errno.ENOENT)
        if status[:1] not in _KINDS or "r" not in status:
            raise failure(errno.EACCES)


def _is_enough(content: ShellReply, most: int) -> bool:
    """Whether a kept answer holds `most` bytes, or the whole file. Its status ends in the number asked for."""
    asked = content.status.rpartition(" ")[2]
    return len(content.body) >= most or (asked.isdecimal() and len(content.body) < int(asked[:12]))


def _as_record(line: str) -> str:
    """Turns a line of dmesg into a record as /dev/kmsg gives it."""
    found = _DMESG_LINE.fullmatch(line)
    if not found:
        return line
    level, seconds, fraction, message = found.groups()
    microseconds = int(seconds + fraction) if seconds else ""
    return f"{level},0,{microseconds},-;{message}"


def error_in(said: str) -> OSError:
    """Makes an OSError from a program's last words, in the C locale."""
    words = said.strip().rpartition(": ")[2]
    for number in errno.errorcode:
        if os.strerror(number) == words:
            return failure(number)
    # musl has its own wording for a quota.
    number = errno.EDQUOT if "uota" in words else errno.EIO
    return OSError(number, words[-200:])


def seconds_of(answer: ShellReply) -> float:
    found = _TIMES.match(answer.status)
    return float(found[2]) - float(found[1]) if found else 0


def output_of(answer: ShellReply, name: str, seconds: float) -> str:
    """Returns the output of a program that the shell ran. Raises as run_program does."""
    found = _EXIT.fullmatch(answer.status)
    if not found:
        raise ProgramFailed(f"{name} could not be started: {answer.status[-200:]}")
    code, complaints = int(found[1]), found[2]
    # The clock of /proc/uptime counts in hundredths.
    if code == 128 + 9 and seconds_of(answer) >= seconds - 0.05:
        raise out_of_time(name, seconds)
    if code in (126, 127):
        raise ProgramFailed(f"{name} could not be started: {complaints.strip().rpartition(': ')[2][-200:]}")
    if 128 < code <= 128 + 64:
        # The shell reports a signal as 128 plus its number.
        code = 128 - code
    check_exit(name, code, answer.text, complaints)
    return answer.text
