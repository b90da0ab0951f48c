"""summary.npz: a run's samples, kept beside it so that history is not parsed again each week. It is only a cache."""

from __future__ import annotations

import hashlib
import io
import json
import os
import sys
import zipfile
import zlib
from contextlib import suppress
from typing import Any

import numpy as np

from ....module_utils.errors import FleetclockError
from ....module_utils.records.host_file import Run
from ...collection import version
from ...runs.files import write_atomically
from ...runs.run_folder import RunFolder
from ..samples import ArchivedRun, Call, Facts, Sample, shared

NAME = "summary.npz"
# Raise it when a sample is made differently.
_FORMAT = 3
_MAX_BYTES = 256 * 1024 * 1024


def read_files(folder: RunFolder, *, keep: bool) -> tuple[ArchivedRun, dict[str, int]]:
    """Reads a run from its host files. Also gives their checksums, from before they were read."""
    stamp, checksums, run = stamp_of(folder), folder.checksums(), ArchivedRun()
    run.add(folder.id, folder.hosts(run.problems))
    if keep:
        write_summary(folder, run, stamp, _digest(checksums))
    return run, checksums


def read_run(folder: RunFolder, *, keep: bool) -> ArchivedRun:
    """Reads a run from its summary or, if that is missing, damaged or out of date, from its files."""
    with suppress(OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
        stamp, (head, rows, costs) = stamp_of(folder), _load(folder)
        if head["made_by"] == [_FORMAT, version()]:
            if head["stamp"] == stamp:
                return _unpacked(folder.id, head, rows, costs)
            # A copy of the folder has other times, and reading its bytes is still far cheaper than parsing them.
            if head["content"] == _digest(folder.checksums()):
                run = _unpacked(folder.id, head, rows, costs)
                if keep:
                    write_summary(folder, run, stamp, head["content"])
                return run
    run, _checksums = read_files(folder, keep=keep)
    run.skips.clear()
    return run


def write_summary(folder: RunFolder, run: ArchivedRun, stamp: str, content: str) -> None:
    """Writes a run's summary. What hosts have in common is stored once, as a shape."""
    shapes: dict[tuple[Any, ...], int] = {}
    calls = {id(one.calls): one.calls for one in run.samples}
    places = {number: place for place, number in enumerate(calls)}
    rows = []
    for one in run.samples:
        shape = places[id(one.calls)], one.started, one.profile, one.facts, one.by_vdso, one.by_syscall, one.weak
        rows.append((shapes.setdefault(shape, len(shapes)), one.usable, one.loaded))
    head = {
        "made_by": [_FORMAT, version()],
        "stamp": stamp,
        "content": content,
        "record": run.record,
        "failures": run.failures,
        "problems": run.problems,
        "services": run.services,
        "calls": list(calls.values()),
        "shapes": list(shapes),
        "hosts": [(one.name, one.instance_id) for one in run.samples],
    }
    stream = io.BytesIO()
    text = np.frombuffer(json.dumps(head, default=sorted).encode(), dtype=np.uint8)
    flat = np.concatenate([np.empty(0, dtype=np.float32), *(one.costs for one in run.samples)])
    np.savez(stream, head=text, rows=np.array(rows, dtype=np.int32), costs=flat)
    # An archived run may be read-only.
    with suppress(FleetclockError):
        write_atomically(folder.path / NAME, stream.getvalue())


def _load(folder: RunFolder) -> tuple[Any, Any, Any]:
    with (folder.path / NAME).open("rb") as stream:
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > _MAX_BYTES:
            raise ValueError("too large")
        stream.seek(0)
        with np.load(stream, allow_pickle=False) as stored:
            return json.loads(stored["head"].tobytes()), stored["rows"].tolist(), stored["costs"]


def _unpacked(run_id: str, head: Any, rows: Any, costs: Any) -> ArchivedRun:
    calls = [shared(tuple(Call(*call) for call in one)) for one in head["calls"]]
    shapes = [
        (started, profile, shared(Facts(*facts)), calls[place], *(shared(frozenset(names)) for names in sets))
        for place, started, profile, facts, *sets in head["shapes"]
    ]
    samples, start = [], 0
    for (name, instance_id), (shape, usable, loaded) in zip(head["hosts"], rows):
        started, profile, facts, own, by_vdso, by_syscall, weak = shapes[shape]
        end = start + len(own)
        machine = sys.intern(instance_id) if instance_id else None
        names = sys.intern(name), machine, run_id, started, profile
        marks = by_vdso, by_syscall, weak, bool(usable), bool(loaded)
        samples.append(Sample(*names, facts, own, costs[start:end], *marks))
        start = end
    if start != len(costs) or len(samples) != len(head["hosts"]):
        raise ValueError("its parts do not match")
    record: Run = head["record"] | {"id": run_id} if samples else {}
    return ArchivedRun(record, samples, head["failures"], head["problems"], services=head["services"])


def stamp_of(folder: RunFolder) -> str:
    """A number that changes whenever a host file comes, goes or is written."""
    stamp = 0
    for entry in folder.host_files():
        with suppress(OSError):
            status = entry.stat()
            stamp += (zlib.crc32(os.fsencode(entry.name)) + 1) * (status.st_mtime_ns + status.st_size + status.st_mode)
    return str(stamp)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
