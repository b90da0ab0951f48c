"""todo/<list>.txt: hosts in the form that Ansible's --limit reads."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Mapping, Sequence

from ...module_utils.errors import FleetclockError
from .files import write_atomically
from .run_folder import RunFolder

FOLDER = "todo"


def list_path(folder: RunFolder, name: str) -> Path:
    return folder.path / FOLDER / f"{name}.txt"


def write_lists(folder: RunFolder, lists: Mapping[str, Sequence[str]]) -> None:
    """Ansible reads an empty file as every host, so a list without hosts has no file."""
    for name, hosts in lists.items():
        path = list_path(folder, name)
        if hosts:
            write_atomically(path, "".join(f"{limit_line(host)}\n" for host in sorted(hosts)))
            continue
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise FleetclockError(f"Cannot remove {path}, which is out of date: {error.strerror}.") from error
    with suppress(OSError):
        (folder.path / FOLDER).rmdir()


def limit_line(host: str) -> str:
    """Ansible takes a line that is a host's very name for that host, even where a group has the name too. But it
    strips the line first, and takes a leading ! or & for an operator. A wildcard would match others once its own host
    had left the inventory. Such names become regular expressions."""
    if host.isprintable() and not re.search(r"^[!&~\s]|\s$|[*?\[]", host):
        return host
    return "~" + "".join(char if char.isalnum() else _escaped(char) for char in host) + r"\Z"


def _escaped(char: str) -> str:
    return re.escape(char) if char.isprintable() and not char.isspace() else rf"\U{ord(char):08x}"
