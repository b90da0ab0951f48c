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

from ...module_utils.boot.files.root import Root
from ...module_utils.errors import FleetclockError
from ...module_utils.system.machine import FILE, OTHER
from ..shell.machine import ShellMachine, error_in
from ..shell.protocol import Question, ShellReply, call
from ..shell.trusted_paths import make_trusted_folder

DEFAULT = "~/.cache/fleetclock"
_ELSEWHERE = "or set timer_bench_work_dir to another folder."
_CLOSED = (errno.EROFS, errno.EACCES, errno.EPERM)
# What a script may take beyond its programs.
_SCRIPT_SECONDS = 30
_DIGEST = re.compile(r"(?m)^(\w{64}) [ *](.+)$")

# Any reader can lock the work folder itself, so that lock is waited for only where users share the folder.
FUNCTIONS = r"""
is_shared() { for other in "${1%/*}"/programs-*; do [ "$other" = "$1" ] || return 0; done; return 1; }
# Some builds of BusyBox have no flock. A link then names the holder by its id and start, and lapses when that ends.
process() { IFS=' ' read -r id _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ start _ <"/proc/$1/stat"; }
try_lock() {
  if command -v flock >/dev/null; then flock -n 8 && { flock -n 9 || ! is_shared "$1"; }; return; fi
  holder=$(readlink "$1/.lock")
  if [ -n "$holder" ] && process "${holder%-*}" && [ "$id-$start" = "$holder" ]; then return 1; fi
  [ -z "$holder" ] || rm -f "$1/.lock"
  # On a full disk there can be no link, and the programs that are there still run.
  process self && { ln -s "$id-$start" "$1/.lock" || [ ! -L "$1/.lock" ]; }
}
# Waits $2 seconds. A connection plugin may send a script again, and the copy that came first gets $3 seconds more.
lock() {
  if ! { [ -r "$1" ] && [ -r "${1%/*}/" ]; }; then asked refused; done_ gone; return 1; fi
  exec 8<"$1" 9<"${1%/*}/"
  tries=$(($2 * 5)) more_tries=$(($3 * 5)) running=$1/.running scratch=''
  until try_lock "$1"; do
    if [ $more_tries -gt 0 ] && [ "$(readlink "$running")" = "$T" ]; then tries=$((tries + more_tries)) more_tries=0; fi
    [ $((tries -= 1)) -ge 0 ] || { asked refused; done_ held; return 1; }
    sleep 0.2
  done
  # A program outlives a session that is closed, so the lock must too.
  trap '' HUP
  trap 'rm -rf "$running" ${scratch:+"$scratch"}' EXIT
  trap 'exit 1' INT TERM PIPE
  ln -sfn "$T" "$running"
  return 0
}
digests() {
  asked digests "$1"
  (cd "$1" && for program in *; do if [ -f "$program" ] && [ -x "$program" ]; then sha256sum "$program"; fi; done)
  done_ 0
}
store() {
  asked store "$2"
  (
    umask 077; export LC_ALL=C
    rm -f "$1/.partial"
    # Unlike base64, cat says why it cannot write.
    printf %s "$3" | base64 -d 2>/dev/null | cat >"$1/.partial" &&
      chmod 700 "$1/.partial" && mv -f "$1/.partial" "$1/$2" && exit
    rm -f "$1/.partial"; exit 1
  ) 2>&1
  done_ $?
}
readings() {
  asked "$1"
  read -r line <"$R/proc/stat" && printf %s "$line"; printf '\0'
  read -r line <"$R/sys/devices/system/clocksource/clocksource0/current_clocksource" && printf %s "$line"; printf '\0'
  done_ 0
}
# In a scratch folder if $2 names a file for the program to leave there, or is a dot. lock()'s trap removes it.
launch() {
  programs=$1 wanted=$2; shift 2
  if [ -n "$wanted" ]; then
    if ! made=$(LC_ALL=C mktemp -d "$programs/tmp.XXXXXX" 2>&1); then
      asked refused; printf %s "$made"; done_ write; return
    fi
    scratch=$made
    cd "$scratch" || return
  fi
  # These would give the benchmark the agents and the heap of the host's own service.
  unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
  readings before
  asked launch; limited "$@"; done_ "$result"
  readings after
  asked times; times; done_ 0
  if [ -f "$wanted" ]; then asked left; cat "$wanted"; done_ 0; fi
}
"""

# Each step to a work folder that is in use, with its owner, and what it holds.
_AHEAD = r"""
work_folder() {
  case $1 in \~/*) set -- ~/"${1#??}" ;; esac
  walk "$1/programs-$uid" || return
  digests "$1/programs-$uid"
  while [ -n "$real" ]; do status "$real"; real=${real%/*}; done
}
text /proc/self/mountinfo
home ''; variable JAVA_HOME; variable XDG_RUNTIME_DIR; which_ java; status /
for java in "${JAVA_HOME:+$JAVA_HOME/bin/java}" "$(PATH=$own_path; command -v java)"; do
  if [ -n "$java" ]; then node "$java"; real_path "$java"; fi
done
"""


class Unsuitable(FleetclockError):
    """The host's policy keeps us from writing or executing there. Another folder may do."""


class WorkDir:
    def __init__(self, name: str, machine: ShellMachine, lock_seconds: int = 0) -> None:
        self.machine, self._lock_seconds = machine, lock_seconds
        self.path = Path(machine.expand_home(name))
        if str(self.path).startswith("~"):
            raise FleetclockError(
                f"timer_bench_work_dir {name!r} is in a home that this host does not have, as when HOME is unset. "
                "Give an absolute path."
            )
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
        """A program's SHA-256, or None unless the folder holds it ready to run."""
        if self._digests is None:
            question = ("digests", str(self.programs))
            self._note(self.machine.ask(*question, script=FUNCTIONS + call(*question)))
        return (self._digests or {}).get(program)

    def store(self, programs: dict[str, bytes]) -> None:
        steps = [call("store", self.programs, name, base64.b64encode(data).decode()) for name, data in programs.items()]
        answers = self.locked("\n".join([*steps, call("digests", self.programs)]))
        for name in programs:
            answer = answers.get(("store", name), ShellReply(b"", "1"))
            if not answer.succeeded:
                with explained(self.path):
                    raise error_in(answer.text)
        self._note(answers.get(("digests", str(self.programs)), ShellReply(b"", "0")))

    def locked(self, script: str, seconds: float = 0) -> dict[Question, ShellReply]:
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

    def _note(self, listing: ShellReply) -> None:
        self._digests = {name: digest for digest, name in _DIGEST.findall(listing.text)}

    def _mount_options(self) -> list[str]:
        try:
            mount = Root("/", live=True, machine=self.machine).mount_of(str(self.programs))
        except FleetclockError:
            return []
        return mount.options if mount else []


def script_ahead(name: str) -> str:
    """Fetches all that prepared() usually asks."""
    look = call("work_folder", name)
    if name == DEFAULT:
        look += ' || work_folder /var/cache/fleetclock || work_folder "/var/tmp/fleetclock-$uid"'
    return "\n".join([FUNCTIONS, _AHEAD, look])


def prepared(name: str, machine: ShellMachine, lock_seconds: int) -> WorkDir:
    """Makes the work folder ready. One that the operator named is used or refused, but the default gives way."""
    if name != DEFAULT:
        named = WorkDir(name, machine, lock_seconds)
        named.prepare()
        return named
    tried = _default_folders(machine)
    for candidate in tried:
        work_dir = WorkDir(candidate, machine, lock_seconds)
        with contextlib.suppress(Unsuitable):
            if not work_dir.is_read_only:
                work_dir.prepare()
                return work_dir
    raise FleetclockError(
        f"The login may not both write and execute in any of: {', '.join(tried)}. Give it a folder of its own on a "
        "file system that is mounted rw and exec, such as /opt/fleetclock, and set timer_bench_work_dir to that."
    )


def _default_folders(machine: ShellMachine) -> list[str]:
    """Where the programs may go, best first. Each is the login's own."""
    user, session = machine.identity().user_id, machine.variable("XDG_RUNTIME_DIR")
    home = machine.expand_home("~")
    folders = []
    # A service's account may have no HOME, or /dev/null.
    if home.startswith("/") and machine.kind(home) not in (FILE, OTHER):
        folders.append(DEFAULT)
    if user == 0:
        folders.append("/var/cache/fleetclock")
    folders.append(f"/var/tmp/fleetclock-{user}")
    if session.startswith("/"):
        folders.append(f"{session}/fleetclock")
    return [*folders, f"/tmp/fleetclock-{user}"]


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
        kind = Unsuitable if error.errno in _CLOSED else FleetclockError
        raise kind(
            f"Cannot use the work folder {folder}: {error.strerror}. Make it a writable folder, {_ELSEWHERE}"
        ) from error
