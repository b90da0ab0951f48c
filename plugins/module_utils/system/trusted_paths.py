"""Folders from which programs are run: nobody but this user and root may be able to change what a path leads to."""

from __future__ import annotations

import errno
import grp
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path

from ..errors import FleetclockError

_MAX_SYMLINKS = 40


def make_trusted_folder(folder: Path, variable: str) -> None:
    """Walks down from `/` as the kernel will, and makes each missing folder only inside one that has passed."""
    here, todo, links = Path("/"), list(reversed(folder.parts[1:])), 0
    while todo:
        name = todo.pop()
        path = here.parent if name == ".." else here / name
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                path.mkdir(0o755 if todo else 0o700)
        status = os.lstat(path)
        flaw = flaw_of(path, status)
        if flaw:
            raise FleetclockError(
                f"{path} {flaw}, who could replace the programs in {folder}. Correct its owner or mode, "
                f"or set {variable} to a folder of your own."
            )
        if not stat.S_ISLNK(status.st_mode):
            here = path
            continue
        links += 1
        if links > _MAX_SYMLINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        target = Path(os.readlink(path))
        here = Path("/") if target.is_absolute() else here
        todo.extend(reversed(target.parts[target.is_absolute() :]))


def flaw_of(path: Path, status: os.stat_result) -> str | None:
    # In a user namespace, root's files show another number: the one that owns `/`.
    if status.st_uid not in (0, os.geteuid(), os.stat("/").st_uid):
        return f"belongs to user {status.st_uid}"
    mode = status.st_mode
    # In a sticky folder such as /tmp, others can add names but cannot replace ours.
    if stat.S_ISLNK(mode) or (stat.S_ISDIR(mode) and mode & stat.S_ISVTX):
        return None
    by_group = mode & stat.S_IWGRP and (not _is_own_group(status.st_gid) or _has_acl(path))
    return "can be written by other users" if by_group or mode & stat.S_IWOTH else None


def _is_own_group(number: int) -> bool:
    """Many distributions give each user a group of one, and a umask that lets it write."""
    try:
        user, group = pwd.getpwuid(os.geteuid()).pw_name, grp.getgrgid(number)
    except KeyError:
        return number == 0
    return number == 0 or (group.gr_name == user and set(group.gr_mem) <= {user})


def _has_acl(path: Path) -> bool:
    """With one, the group's bits stand for every user and group that it names."""
    # A controller on macOS has no listxattr.
    with suppress(OSError, AttributeError):
        return "system.posix_acl_access" in os.listxattr(path)
    return False
