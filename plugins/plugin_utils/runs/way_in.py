"""How a run reached its hosts, kept so that its report can give a command that reaches them again."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import TypedDict

from .files import write_atomically
from .run_folder import RunFolder
from .shapes import shaped

# It stands for values that may be secret, in a way that makes a command fail unless they are filled in.
HIDDEN = "AS_BEFORE"
# Its paths are one controller's, and a name with a dot stays out of the bucket.
_NAME = ".way-in.json"


class WayIn(TypedDict):
    # Where Ansible was started.
    folder: str
    tune: str
    options: list[str]


def write_way_in(folder: RunFolder, way: WayIn) -> None:
    write_atomically(folder.path / _NAME, json.dumps(way))


def tune_command(folder: RunFolder, hosts: Path) -> str:
    try:
        way = shaped(WayIn, json.loads((folder.path / _NAME).read_bytes()))
    except (OSError, ValueError):
        way = WayIn(folder=str(Path.cwd()), tune="fleetclock.timers.tune", options=["-i", "YOUR_INVENTORY"])
    path = shortened(str(hosts), way["folder"])
    # Ansible splits a limit at its commas, or where it has none at colons and spaces.
    limit = "/dev/fd/3" if "," in path else f"{path}," if re.search(r"[\s:\[\]]", path) else path
    words = ["ansible-playbook", *way["options"], way["tune"], "--limit", f"@{limit}", "-e", "clocksource_name=auto"]
    return command_line(words, f" 3<{shlex.quote(path)}" if "," in path else "")


def command_line(words: list[str], redirection: str = "") -> str:
    line = shlex.join(words) + redirection
    return f"{line}  # {HIDDEN} stands for values that may be secret" if HIDDEN in line else line


def shortened(path: str, folder: str) -> str:
    inside = path.removeprefix(f"{folder.rstrip('/')}/")
    return path if inside.startswith(("-", "~")) else inside
