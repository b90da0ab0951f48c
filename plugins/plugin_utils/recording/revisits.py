"""Measuring a suspect again, as it was measured first, until it is as fast as before or its visits are used up."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Callable, Mapping, cast

from ...module_utils.bench.options import BenchOptions
from ...module_utils.records.host_file import HostFile
from ..regressions.again import Suspect, is_as_before, visit_folders
from ..regressions.samples import sample_of
from ..runs.files import write_atomically
from ..runs.run_folder import RunFolder, file_stem
from ..runtime.action import scratch_folder
from .opening import expect_hosts


def note_suspects(run: RunFolder, suspects: Mapping[str, Suspect]) -> list[str]:
    """For the hosts' own tasks to find. As a variable, each host would get the whole list."""
    for name, suspect in suspects.items():
        write_atomically(_note(name), json.dumps({"run": str(run.path), "suspect": suspect}))
    return list(suspects)


def revisit(name: str, visit: Callable[[RunFolder, HostFile], object]) -> HostFile | None:
    """`visit` gets the folder to measure into, and the host's first file. Returns that of the last visit."""
    noted = json.loads(_note(name).read_bytes())
    run, suspect = RunFolder(Path(noted["run"])), cast(Suspect, noted["suspect"])
    first, last = run.read_host(name), None
    if first is None:
        return None
    for folder in visit_folders(run)[: suspect["visits"]]:
        earlier = folder.read_host(name)
        if earlier and earlier["host"]["status"] == "ok":
            continue
        expect_hosts(folder, first["run"], [name])
        visit(folder, first)
        last = folder.read_host(name)
        if not last or last["host"]["status"] != "ok" or is_as_before(sample_of(last, despite_load=True), suspect):
            break
    return last


def no_more_than(first: HostFile, options: BenchOptions) -> BenchOptions:
    """A host that was spared in the run is spared now, even if the operator forgot to say so again."""
    rows = first["measurements"]
    workers = max((row["threads"] for row in rows), default=1)
    return {
        **options,
        "profile": first["run"].get("profile") or options["profile"],
        "languages": sorted({row["language"] for row in rows}),
        "max_workers": min(options["max_workers"] or workers, workers),
    }


def _note(name: str) -> Path:
    return scratch_folder() / "suspects" / file_stem(name)
