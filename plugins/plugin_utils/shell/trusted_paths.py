"""Folders from which programs are run: nobody but this user and root may be able to change what a path leads to."""

from __future__ import annotations

import errno
import stat
from pathlib import Path

from ...module_utils.errors import FleetclockError
from ...module_utils.system.machine import LOCAL, Machine, Status, failure

_MAX_SYMLINKS = 40


def make_trusted_folder(folder: Path, variable: str, machine: Machine = LOCAL) -> None:
    """Makes a folder, and refuses one that others could replace. Each step from `/` is checked before the next."""
    here, todo, links = Path("/"), list(reversed(folder.parts[1:])), 0
    while todo:
        name = todo.pop()
        path = here.parent if name == ".." else here / name
        target = machine.link(str(path))
        if target is None and machine.kind(str(path)) is None:
            mode = 0o755 if todo else 0o700
            machine.make_folder(str(path), mode)
        status = machine.status(str(path))
        flaw = flaw_of(path, status, machine)
        if flaw:
            raise FleetclockError(
                f"{path} {flaw}, who could replace the programs in {folder}. Correct its owner or mode, "
                f"or set {variable} to a folder of your own."
            )
        if not stat.S_ISLNK(status.mode):
            here = path
            continue
        links += 1
        if links > _MAX_SYMLINKS:
            raise failure(errno.ELOOP)
        leads_to = Path(machine.link(str(path)) or "")
        if leads_to.is_absolute():
            here, leads_to = Path("/"), leads_to.relative_to(leads_to.anchor)
        todo.extend(reversed(leads_to.parts))


def flaw_of(path: Path, status: Status, machine: Machine = LOCAL) -> str | None:
    # In a user namespace, root's files show another number: the one that owns `/`.
    if status.user_id not in (0, machine.identity().user_id) and status.user_id != machine.status("/").user_id:
        return f"belongs to user {status.user_id}"
    mode = status.mode
    # In a sticky folder such as /tmp, others can add names but cannot replace ours.
    if stat.S_ISLNK(mode) or (stat.S_ISDIR(mode) and mode & stat.S_ISVTX):
        return None
    # With an ACL, the group's bits stand for every user and group that it names.
    by_group = mode & stat.S_IWGRP and (not _is_own_group(status.group_id, machine) or machine.has_acl(str(path)))
    return "can be written by other users" if by_group or mode & stat.S_IWOTH else None


def _is_own_group(number: int, machine: Machine) -> bool:
    """Whether the group is root's, or this user's alone, as many distributions give each user one."""
    if number == 0:
        return True
    user, group = machine.user_name(), machine.group(number)
    return group is not None and group.name == user and set(group.members) <= {user}
