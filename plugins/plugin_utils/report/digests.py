"""A few lines on each run, kept beside it, so that the index and the next run need not read its host files."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median, mode
from typing import TypedDict

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import type_of
from ..collection import version
from ..findings.acceptance import COPY_NAME
from ..qualifying.outcome import NAME as QUALIFICATION_NAME
from ..regressions.verdicts import FILE_NAME as VERDICTS_NAME
from ..runs.files import write_atomically
from ..runs.host_file import place_in_time
from ..runs.run_folder import RunFolder
from ..runs.shapes import shaped
from . import verdict
from .fleet import Fleet, Host
from .loading import load_fleet

# They are a cache: whatever is missing, damaged or out of date is made again. The dot keeps them out of the bucket.
_DIGEST, _STATES = ".digest.json", ".states.json"
# The most host files that one run reads for others that have no digest. The newest come first.
MAX_CATCHING_UP = 20_000


class Point(TypedDict):
    """The hosts of one type and image: their median headline cost, and their commonest kernel and source."""

    instance_type: str
    image: str
    benchmark: str
    cost: float
    weak: bool
    hosts: int
    kernel: str
    clocksource: str


class Digest(TypedDict):
    stamp: str
    id: str
    started: str
    kind: str
    hosts: int
    level: str
    sentence: str
    todo: dict[str, int]
    points: list[Point]


class State(TypedDict):
    clocksource: str | None
    kernel: str | None
    image: str | None
    todo: str | None


class _States(TypedDict):
    hosts: dict[str, State]


def stamp_of(folder: RunFolder) -> str:
    """It moves with whatever a digest is made from. Host files are written by renaming, which marks their folder."""
    times = []
    for name in ("hosts", VERDICTS_NAME, QUALIFICATION_NAME, COPY_NAME):
        with suppress(OSError):
            times.append(f"{name} {(folder.path / name).stat().st_mtime_ns}")
    return " ".join([version(), folder.id, *times])


def keep_digest(fleet: Fleet, stamp: str) -> Digest:
    """`stamp` is from before the run was read."""
    digest = Digest(
        stamp=stamp,
        id=fleet.folder.id,
        started=fleet.run.get("started", ""),
        kind=fleet.kind,
        hosts=len(fleet.hosts),
        level=verdict.level(fleet),
        sentence=verdict.sentences(fleet)[0],
        todo=dict(Counter(host.todo for host in fleet.hosts if host.todo)),
        points=_points(fleet),
    )
    # An archived run may be read-only.
    with suppress(FleetclockError):
        write_atomically(fleet.folder.path / _STATES, json.dumps({"hosts": states_of(fleet)}))
        write_atomically(fleet.folder.path / _DIGEST, json.dumps(digest))
    return digest


def all_digests(root: Path, own: Digest) -> list[Digest]:
    """Newest first."""
    folders = [RunFolder(hosts.parent) for hosts in root.glob("*/hosts") if hosts.parent.name != own["id"]]
    cached = {folder: _cached(folder) for folder in folders}
    digests = [own, *filter(None, cached.values())]
    budget = MAX_CATCHING_UP
    for folder, bare in sorted(
        ((folder, _bare(folder)) for folder in folders if not cached[folder]), key=lambda one: age(one[1]), reverse=True
    ):
        if bare["hosts"]:
            digests.append(_made(folder, bare) if budget > 0 else bare)
            budget -= bare["hosts"]
    return sorted(digests, key=age, reverse=True)


def age(digest: Digest) -> tuple[float, str]:
    return place_in_time(digest["started"]), digest["id"]


def states_of(fleet: Fleet) -> dict[str, State]:
    return {
        host.name: State(
            clocksource=host.clocksource, kernel=host.facts.get("kernel"), image=host.facts.get("image"), todo=host.todo
        )
        for host in fleet.hosts
    }


def read_states(folder: RunFolder) -> dict[str, State]:
    try:
        return shaped(_States, json.loads((folder.path / _STATES).read_bytes()))["hosts"]
    except (OSError, ValueError):
        with suppress(FleetclockError):
            return states_of(load_fleet(folder, study=False))
    return {}


def _cached(folder: RunFolder) -> Digest | None:
    try:
        digest = shaped(Digest, json.loads((folder.path / _DIGEST).read_bytes()))
        age(digest)
    except (OSError, ValueError):
        return None
    return digest if digest["stamp"] == stamp_of(folder) else None


def _bare(folder: RunFolder) -> Digest:
    run = folder.run() or {}
    return Digest(
        stamp="",
        id=folder.id,
        started=run.get("started", ""),
        kind=run.get("kind") or "benchmark",
        hosts=len(folder.host_files()),
        level="",
        sentence="Not read yet. Each run reads some more.",
        todo={},
        points=[],
    )


def _made(folder: RunFolder, bare: Digest) -> Digest:
    stamp = stamp_of(folder)
    try:
        return keep_digest(load_fleet(folder, study=False), stamp)
    except FleetclockError as error:
        return {**bare, "level": "failed", "sentence": str(error)}


def _points(fleet: Fleet) -> list[Point]:
    alike: dict[tuple[str, str, str], list[Host]] = defaultdict(list)
    for host in fleet.hosts:
        if host.headline:
            alike[type_of(host.facts) or "unknown", host.facts.get("image") or "", host.headline["benchmark"]].append(
                host
            )
    points = []
    for (instance_type, image, benchmark), hosts in sorted(alike.items()):
        sound = [host for host in hosts if host.headline and not host.headline.get("weak")]
        points.append(
            Point(
                instance_type=instance_type,
                image=image,
                benchmark=benchmark,
                cost=median(host.cost or 0 for host in sound or hosts),
                weak=not sound,
                hosts=len(sound or hosts),
                kernel=mode(sorted(host.facts.get("kernel") or "" for host in hosts)),
                clocksource=mode(sorted(host.clocksource or "" for host in hosts)),
            )
        )
    return points
