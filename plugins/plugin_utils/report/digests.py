"""A digest of each run, kept beside it so that no later run need read its host files, and what changed since one."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median, mode
from typing import Iterator, Literal, Mapping, Sequence, TypedDict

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
from ..text.formats import agreeing, counted, nanoseconds
from .fleet import CALM_LISTS, FleetView, HostView, Since
from .loading import load_fleet
from .open_items import RunOutlook, blank_outlook, outlook_of
from .sections import overview

# They are a cache: whatever is missing, damaged or out of date is made again. The dot keeps them out of the bucket.
_DIGEST, _STATES = ".digest.json", ".states.json"
# The most host files that one run reads for others that have no digest. The newest come first.
MAX_CATCHING_UP = 20_000
# Runs on other parts of the fleet are passed over, up to this many.
_RUNS_TRIED = 10
_MOST_OF_A_KIND = 3
COST_RATIO = 1.1
_FACTS: tuple[Literal["clocksource", "kernel", "image"], ...] = ("clocksource", "kernel", "image")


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
    outlook: RunOutlook


class State(TypedDict):
    clocksource: str | None
    kernel: str | None
    image: str | None
    todo: str | None


class _States(TypedDict):
    hosts: dict[str, State]


def stamp_of(folder: RunFolder) -> str:
    """A text that changes with whatever a digest is made from. Renaming a host file into place marks its folder."""
    times = []
    for name in ("hosts", VERDICTS_NAME, QUALIFICATION_NAME, COPY_NAME):
        with suppress(OSError):
            times.append(f"{name} {(folder.path / name).stat().st_mtime_ns}")
    return " ".join([version(), folder.id, *times])


def keep_digest(fleet: FleetView, stamp: str) -> Digest:
    """Makes a run's digest and stores it. `stamp` is from before the run was read."""
    digest = Digest(
        stamp=stamp,
        id=fleet.folder.id,
        started=fleet.run.get("started", ""),
        kind=fleet.kind,
        hosts=len(fleet.hosts),
        level=overview.level(fleet),
        sentence=overview.sentences(fleet)[0],
        todo=dict(Counter(host.todo for host in fleet.hosts if host.todo)),
        points=_points(fleet),
        outlook=outlook_of(fleet),
    )
    # An archived run may be read-only.
    with suppress(FleetclockError):
        write_atomically(fleet.folder.path / _STATES, json.dumps({"hosts": states_of(fleet)}))
        write_atomically(fleet.folder.path / _DIGEST, json.dumps(digest))
    return digest


def all_digests(root: Path, own: Digest) -> list[Digest]:
    """The digest of every run in a results folder, newest first."""
    folders = [RunFolder(hosts.parent) for hosts in root.glob("*/hosts") if hosts.parent.name != own["id"]]
    cached = {folder: _cached(folder) for folder in folders}
    digests = [own, *filter(None, cached.values())]
    budget = MAX_CATCHING_UP
    unread = {folder: _bare(folder) for folder in folders if not cached[folder]}
    for folder, bare in sorted(unread.items(), key=lambda item: age(item[1]), reverse=True):
        if budget > 0 and bare["hosts"]:
            digests.append(_made(folder, bare))
        elif bare["hosts"]:
            digests.append(bare)
        budget -= bare["hosts"]
    return sorted(digests, key=age, reverse=True)


def age(digest: Digest) -> tuple[float, str]:
    return place_in_time(digest["started"]), digest["id"]


def states_of(fleet: FleetView) -> dict[str, State]:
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
    """Stands in for the digest of a run whose host files have not been read."""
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
        outlook=blank_outlook(folder.id, run.get("started", "")),
    )


def _made(folder: RunFolder, bare: Digest) -> Digest:
    stamp = stamp_of(folder)
    try:
        return keep_digest(load_fleet(folder, study=False), stamp)
    except FleetclockError as error:
        return {**bare, "level": "failed", "sentence": str(error)}


def _points(fleet: FleetView) -> list[Point]:
    alike: dict[tuple[str, str, str], list[HostView]] = defaultdict(list)
    for host in fleet.hosts:
        if host.headline:
            instance_type, image = type_of(host.facts) or "unknown", host.facts.get("image") or ""
            alike[instance_type, image, host.headline["benchmark"]].append(host)
    points = []
    for (instance_type, image, benchmark), hosts in sorted(alike.items()):
        sound = [host for host in hosts if not host.is_weak]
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


def since_last_run(fleet: FleetView, own: Digest, digests: Sequence[Digest]) -> Since | None:
    """What has changed since the last run of this kind on these hosts. `digests` are newest first. A fleet whose hosts
    were all replaced is known again by its instance types."""
    now, types = states_of(fleet), {point["instance_type"] for point in own["points"]}
    earlier = [one for one in digests if one["kind"] == own["kind"] and one["stamp"] and age(one) < age(own)]
    found = None
    for digest in earlier[:_RUNS_TRIED]:
        then = read_states(RunFolder(fleet.folder.path.with_name(digest["id"])))
        if not then.keys().isdisjoint(now):
            found = digest, then
            break
        if not found and any(point["instance_type"] in types for point in digest["points"]):
            found = digest, then
    if found is None:
        return None
    sentences = [*_of_hosts(found[1], now), *_of_costs(found[0]["points"], own["points"])]
    return Since(found[0]["id"], sentences or ["Nothing has changed."])


def _of_hosts(then: Mapping[str, State], now: Mapping[str, State]) -> Iterator[str]:
    pairs = [(then[name], state) for name, state in now.items() if name in then]
    if worse := sum(old["todo"] in CALM_LISTS and new["todo"] not in CALM_LISTS for old, new in pairs):
        yield f"{counted(worse, 'more host')} now {agreeing(worse, 'needs', 'need')} attention."
    if mended := sum(old["todo"] not in CALM_LISTS and new["todo"] in CALM_LISTS for old, new in pairs):
        yield f"{counted(mended, 'host')} no longer {agreeing(mended, 'needs', 'need')} attention."
    for fact in _FACTS:
        values = [(old[fact], new[fact]) for old, new in pairs]
        moves = Counter((old, new) for old, new in values if old and new and old != new).most_common()
        shown = [f"{old} → {new} on {counted(count, 'host')}" for (old, new), count in moves[:_MOST_OF_A_KIND]]
        if rest := sum(count for _move, count in moves[_MOST_OF_A_KIND:]):
            shown.append(f"and others on {rest:,}")
        if shown:
            yield f"{fact.capitalize()}: {', '.join(shown)}."
    if new := len(now) - len(pairs):
        yield f"{counted(new, 'host')} {agreeing(new, 'was', 'were')} not in that run."


def _of_costs(then: Sequence[Point], now: Sequence[Point]) -> Iterator[str]:
    """Says which costs have moved. A new image is held against its type's largest one."""
    earlier: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in then:
        if not point["weak"]:
            earlier[point["instance_type"], point["benchmark"]].append(point)
    moves = []
    for point in now:
        alike = earlier[point["instance_type"], point["benchmark"]]
        if point["weak"] or not alike:
            continue
        old = max(alike, key=lambda old: (old["image"] == point["image"], old["hosts"]))
        low, high = sorted((old["cost"], point["cost"]))
        if high > low * COST_RATIO:
            label = " on ".join(filter(None, (point["instance_type"], point["image"])))
            moves.append((high - low, f"{label} {nanoseconds(old['cost'])} → {nanoseconds(point['cost'])}"))
    shown = [text for _size, text in sorted(moves, reverse=True)[:_MOST_OF_A_KIND]]
    if rest := len(moves) - len(shown):
        shown.append(f"and {rest:,} more")
    if shown:
        yield f"Cost: {', '.join(shown)}."
