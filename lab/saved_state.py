"""A guest's memory and devices, kept inside its disk's file, so that it can start without booting."""

from __future__ import annotations

import json
import socket
from pathlib import Path

from . import cache, programs
from .errors import LabError
from .machine import Machine, quoted

_NAME = "booted"
_SAVE_SECONDS = 300
LOAD = ("-loadvm", _NAME)


def location(image: Path) -> Path:
    """A state suits only the hardware and the QEMU that it was saved on."""
    hardware = Machine().command(Path())
    return cache.entry("booted.qcow2", [str(image), *hardware, programs.run(hardware[0], "--version")])


def listen(monitor: Path) -> list[str]:
    return ["-qmp", f"unix:{quoted(monitor)},server=on,wait=off"]


def save(monitor: Path) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_SAVE_SECONDS)
        connection.connect(str(monitor))
        with connection.makefile() as lines:
            # QEMU's greeting and its events come in between.
            answers = (message for message in map(json.loads, lines) if message.keys() & {"return", "error"})
            saving = {"execute": "human-monitor-command", "arguments": {"command-line": f"savevm {_NAME}"}}
            for request in ({"execute": "qmp_capabilities"}, saving):
                connection.sendall(json.dumps(request).encode())
                answer = next(answers, {"error": "QEMU has ended"})
                if problem := answer.get("error") or answer["return"]:
                    raise LabError(f"Cannot save the guest's state: {problem}")
