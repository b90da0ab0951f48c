"""What tasks say to the operator. Under the quiet callback, some of it is held back for the callback to print."""

from __future__ import annotations

import json
from pathlib import Path

from ansible.utils.display import Display

from ..text.printing import printable
from .action import say
from .scratch import Scratch


def hold_back(holding: bool) -> None:
    """Turns the holding back on or off. Tasks run in other processes, so the files are the switch."""
    for path in map(_path, ("last", "warnings")):
        if holding:
            path.touch()
        else:
            path.unlink(missing_ok=True)


def is_quiet() -> bool:
    return _path("last").exists()


def say_last(text: str) -> None:
    """Prints a run's summary after everything else, so that later failures do not push it out of sight."""
    if is_quiet():
        _hold("last", "", text)
    else:
        say(text)


def warn_about(host: str, text: str) -> None:
    if is_quiet():
        _hold("warnings", host, text)
    else:
        Display().warning(printable(f"{host}: {text}"))


def take_held(kind: str) -> dict[str, list[str]]:
    """Takes each text once, with the hosts that said it. Call it between tasks, when nothing is writing."""
    held: dict[str, list[str]] = {}
    for host, text in map(json.loads, _path(kind).read_bytes().splitlines()):
        held.setdefault(text, []).append(host)
    _path(kind).write_bytes(b"")
    return held


def _hold(kind: str, host: str, text: str) -> None:
    # One write, so that the lines of workers do not mix.
    with _path(kind).open("ab", buffering=0) as file:
        file.write(json.dumps([host, text]).encode() + b"\n")


def _path(kind: str) -> Path:
    return Scratch.of_command().path / f"held-{kind}"
