"""Copying run folders to and from a bucket. Nothing is deleted, and no result is replaced by a lesser one."""

from __future__ import annotations

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, TypeVar, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Run
from ..runs import todo_lists
from ..runs.files import write_atomically
from ..runs.host_file import is_change, place_in_time
from ..runs.run_folder import RunFolder
from .store import THREADS, Store, Stored

# The run section, by which slices agree on one start and readers find the newest runs.
RUN_OBJECT = "run.json"
MAX_OBJECT_BYTES = 256 * 1024 * 1024

Result = TypeVar("Result")


def claim(store: Store, run: Run, owner: str) -> Run | None:
    """Takes the run's name in the bucket. If someone else has it, returns their run section."""
    name = f"{run['id']}/{RUN_OBJECT}"
    held = _parsed(store.put_if_absent(name, json.dumps({"schema": 1, "owner": owner, "run": run}).encode()))
    if not isinstance(held.get("run"), dict):
        raise FleetclockError(f"{store.url}{name} is damaged. Remove it; the sync playbook writes it again.")
    return None if held.get("owner") == owner else cast(Run, held["run"])


def runs_in(store: Store, newest: int | None = None) -> list[str]:
    """The runs' ids, oldest first. Tunes and reverts have their own share of `newest`, and crowd out no history."""

    def section(run_id: str) -> Run:
        run = _parsed(store.get(f"{run_id}/{RUN_OBJECT}")).get("run")
        # A run copied there by other means has no known start, and counts as new.
        return cast(Run, run) if isinstance(run, dict) else {}

    names = [name for name in store.folders() if _stays_inside(name)]
    runs = dict(zip(names, _each(section, names)))
    names.sort(key=lambda name: (_place(runs[name]), name))
    changes = [name for name in reversed(names) if is_change(runs[name])]
    others = [name for name in reversed(names) if not is_change(runs[name])]
    kept = {*changes[:newest], *others[:newest]}
    return [name for name in names if name in kept]


def _place(run: Run) -> float:
    try:
        return place_in_time(str(run["started"]))
    except (KeyError, ValueError):
        return float("inf")


def pull(store: Store, folder: RunFolder) -> int:
    """Fetches what the folder lacks. Returns how many files it wrote."""
    objects = store.objects(folder.id)

    def copy(name: str) -> bool:
        path = folder.path / name
        ours = _content(path)
        if ours is not None and (_matches(ours, objects[name]) or not _is_host_file(name)):
            return False
        if objects[name].size > MAX_OBJECT_BYTES:
            raise FleetclockError(f"{store.url}{folder.id}/{name} is over the limit of 256 MiB. Remove it.")
        theirs = store.get(f"{folder.id}/{name}")
        if theirs is None or (ours is not None and _progress(theirs) <= _progress(ours)):
            return False
        write_atomically(path, theirs)
        return True

    return sum(_each(copy, [name for name in objects if name != RUN_OBJECT and _travels(name)]))


def push(store: Store, folder: RunFolder, paths: Iterable[Path] | None = None) -> int:
    """Sends those files, or else all that the run has. Returns how many it sent."""
    run = folder.run()
    held = claim(store, {**run, "id": folder.id}, "") if run else None
    if run and held and held.get("started") != run["started"]:
        raise FleetclockError(f"{store.url} has another run named {folder.id}. Rename the folder {folder.path}.")
    objects = store.objects(folder.id)

    def copy(name: str) -> bool:
        ours = _content(folder.path / name)
        if ours is None or (name in objects and _matches(ours, objects[name])):
            return False
        if name in objects and _is_host_file(name):
            theirs = _progress(store.get(f"{folder.id}/{name}"))
            if theirs == (_FINISHED, "") or theirs > _progress(ours):
                return False
        store.put(f"{folder.id}/{name}", ours)
        return True

    paths = folder.path.rglob("*") if paths is None else paths
    names = [path.relative_to(folder.path).as_posix() for path in paths if path.is_file()]
    return sum(_each(copy, filter(_travels, names)))


_DAMAGED, _PENDING, _FAILED, _FINISHED = range(4)


def _progress(host_file: bytes | None) -> tuple[int, str]:
    record = _parsed(host_file)
    host, change = record.get("host"), record.get("change")
    if not isinstance(host, dict):
        return _DAMAGED, ""
    if host.get("pending"):
        return _PENDING, ""
    if isinstance(change, dict):
        # A host that was changed can still fail later in the rollout, so the last word counts.
        return _FINISHED, str(change.get("recorded"))
    if host.get("status") == "ok":
        return _FINISHED, ""
    return _FAILED, ""


def _parsed(content: bytes | None) -> dict[str, object]:
    try:
        parsed = json.loads(content or b"")
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetclockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _matches(content: bytes, stored: Stored) -> bool:
    """Whether the bucket has this content. Under some encryption an ETag is no MD5, which only costs a copy."""
    return hashlib.md5(content, usedforsecurity=False).hexdigest() == stored.etag


def _is_host_file(name: str) -> bool:
    return name.startswith("hosts/")


def _travels(name: str) -> bool:
    """Whether a file is copied. A to-do list is not: a bucket would bring back one that has been emptied."""
    return _stays_inside(name) and not name.startswith(f"{todo_lists.FOLDER}/")


def _stays_inside(name: str) -> bool:
    return all(part and part.isprintable() and not part.startswith(".") for part in name.split("/"))


def _each(function: Callable[[str], Result], names: Iterable[str]) -> list[Result]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, names))
