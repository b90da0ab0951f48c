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
    """Writes each list. One without hosts gets no file, since Ansible reads an empty file as every host."""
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
    """Returns a --limit pattern for this host alone: its name where that is safe, or else a regular expression.

    Ansible strips a line, and takes a leading ! or & for an operator. A wildcard would match others once its own host
    had left the inventory. A host's very name wins over a group of that name.
    """
    if host.isprintable() and not re.search(r"^[!&~\s]|\s$|[*?\[]", host):
        return host
    return "~" + "".join(map(_escaped, host)) + r"\Z"


def _escaped(char: str) -> str:
    if char.isprintable() and not char.isspace():
        return re.escape(char)
    return rf"\U{ord(char):08x}"
