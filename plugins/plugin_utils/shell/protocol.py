"""One round trip to a host's shell. What comes back is split at a random mark, and is never run or expanded."""

from __future__ import annotations

import base64
import binascii
import os
import re
import shlex
from typing import Callable, NamedTuple, Tuple

from ...module_utils.errors import FleetclockError
from ...module_utils.system.linux import not_linux
from .library import LIBRARY

MAX_ANSWER_BYTES = 64 * 1024 * 1024
TOOLS = ("base64", "grep", "head", "readlink", "stat", "timeout")

_REFUSAL = re.compile(r"(system|lacks|beheaded) ?([\w.-]{0,40})")

Question = Tuple[str, ...]
# Gives a script to sh, whose programs may take that many seconds. Returns what it printed on each stream.
Send = Callable[[bytes, float], Tuple[str, str]]

# The script comes on standard input, so nothing in it may read from there. Base64 carries any byte through a terminal.
# A login script may read from there first. The empty lines are for its `read`, and the test of T finds a greedier one.
_SCRIPT = """\n\n\n
T={mark} R={root} own_path=$PATH PATH=$PATH:/usr/bin:/bin:/usr/sbin:/sbin
system=$(uname -s)
[ "$system" = Linux ] || {{ echo "$T system $system"; exit 0; }}
for tool in {tools}; do command -v $tool >/dev/null || {{ echo "$T lacks $tool"; exit 0; }}; done
IFS='' seen='|' uid=$(id -u) setsid=$(command -v setsid)
{library}
{{
[ "$T" = {mark} ] || {{ echo {mark} beheaded; exit 0; }}
echo "$T begins"
{{
{script}
asked end; done_ 0
}} </dev/null 2>/dev/null | head -c {most} | base64
echo "$T ends"
exit 0
}}
"""


class ShellReply(NamedTuple):
    body: bytes
    status: str

    @property
    def succeeded(self) -> bool:
        return self.status.partition(" ")[0] == "0"

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def path(self) -> str:
        return self.body.decode(errors="surrogateescape")

    @property
    def words(self) -> list[str]:
        return self.path.split("\0")[:-1]


def call(function: str, *arguments: object) -> str:
    return shlex.join([function, *map(str, arguments)])


def script_for(body: str, mark: str, root: str = "") -> str:
    parts = {"library": LIBRARY, "tools": " ".join(TOOLS), "most": MAX_ANSWER_BYTES}
    return _SCRIPT.format(mark=mark, root=shlex.quote(root), script=body, **parts)


def exchange(send: Send, body: str, root: str, seconds: float) -> dict[Question, ShellReply]:
    mark = os.urandom(8).hex()
    printed, complaints = send(script_for(body, mark, root).encode(errors="surrogateescape"), seconds)
    return parse(printed, complaints, mark)


def parse(printed: str, complaints: str, mark: str) -> dict[Question, ShellReply]:
    refusal = _REFUSAL.match(printed.partition(f"{mark} ")[2])
    if refusal and refusal[1] == "system":
        raise not_linux(refusal[2] or "an unknown system")
    if refusal and refusal[1] == "beheaded":
        raise FleetclockError(
            "A login script on the host reads standard input, and took the start of fleetclock's script. "
            "Make it read only in an interactive shell."
        )
    if refusal:
        raise FleetclockError(f"The host has no {refusal[2]}. Install coreutils and grep, or BusyBox.")
    before, begins, rest = printed.partition(f"{mark} begins")
    if not begins:
        raise NoShell(f"{before.strip()} {complaints.strip()}".strip()[-600:])
    encoded, ends, _after = rest.partition(f"{mark} ends")
    try:
        fields = base64.b64decode(encoded.encode("ascii", "replace")).split(mark.encode())[1:]
    except binascii.Error:
        fields = []
    if not ends or len(fields) % 3 or fields[-3:-2] != [b"end\0"]:
        raise FleetclockError(
            f"The host's answer was cut off, or is over {MAX_ANSWER_BYTES >> 20} MiB. Check its kernel log."
        )
    return {
        tuple(words.decode(errors="surrogateescape").split("\0")[:-1]): ShellReply(
            body, status.decode(errors="replace")
        )
        for words, body, status in zip(fields[0::3], fields[1::3], fields[2::3])
    }


class NoShell(FleetclockError):
    """The script did not start. The message is what the host said instead."""
