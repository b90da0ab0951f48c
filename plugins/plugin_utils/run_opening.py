"""Starting a run: its name, its folder, and a file for each host from the first moment."""

from __future__ import annotations

import itertools
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Iterable, Mapping

from ..module_utils.errors import FleetclockError
from .collection import version
from .host_file import DamagedFile, new_host_file
from .run_folder import RunFolder, check_run_id, find_run, results_path

MAX_LABELS = 64
MAX_LABEL_CHARACTERS = 1024
_RESUMABLE = ("benchmark", "audit")
NOT_REACHED = "The run ended before it reached this host."


def new_run(
    results_dir: str, *, run_id: str, kind: str, profile: str | None, labels: Mapping[Any, Any]
) -> tuple[RunFolder, dict[str, Any]]:
    """Claims a folder, and returns it with the `run` section of its host files."""
    started = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    text_labels = _as_text(labels)
    folder = _claim(results_path(results_dir), check_run_id(run_id) if run_id else None, started.replace(":", "-"))
    run = {"id": folder.id, "started": started, "kind": kind, "profile": profile, "tool_version": version()}
    return folder, {**run, "labels": text_labels}


def expect_hosts(folder: RunFolder, run: Mapping[str, Any], names: Iterable[str]) -> None:
    """Even a run whose controller is killed then accounts for every host."""
    for name in names:
        record = new_host_file(run, name, status="failed", error=NOT_REACHED)
        record["host"]["pending"] = True
        folder.write_host(record)


def resume_run(results_dir: str, *, run_id: str, kind: str, profile: str | None) -> tuple[RunFolder, dict[str, Any]]:
    """An earlier run's folder and `run` section."""
    if not run_id or kind not in _RESUMABLE:
        raise FleetclockError(
            f"timer_results_resume finishes a run of {' or '.join(_RESUMABLE)}. Name the run in timer_results_run_id."
        )
    folder = find_run(results_dir, run_id)
    run = folder.run()
    if run is None:
        raise FleetclockError(f"No host file in {folder.path} is readable. Start a new run.")
    if (run.get("kind", "benchmark"), run.get("profile")) != (kind, profile):
        raise FleetclockError(
            f"The run {run_id} is of {run.get('kind', 'benchmark')} with the profile {run.get('profile')}, and this "
            f"one of {kind} with {profile}. Resume it with the playbook and the profile that started it."
        )
    return folder, run


def unfinished(folder: RunFolder, names: Iterable[str]) -> list[str]:
    """The hosts whose file is missing, damaged or not ok. A file of a newer release is never replaced."""
    left = []
    for name in names:
        try:
            record = folder.read_host(name)
        except DamagedFile:
            record = None
        if record is None or record["host"]["status"] != "ok":
            left.append(name)
    return left


def _claim(root: Path, run_id: str | None, default_id: str) -> RunFolder:
    names = [run_id] if run_id else itertools.chain([default_id], (f"{default_id}-{n}" for n in range(2, 100)))
    try:
        root.mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                # mkdir is atomic: of two runs that want one name, one gets it.
                (root / name / "hosts").mkdir(parents=True)
            except FileExistsError:
                continue
            return RunFolder(root / name)
    except OSError as error:
        raise FleetclockError(
            f"Cannot make a run folder in {root}: {error.strerror}. Set timer_results_dir to a writable folder."
        ) from error
    raise FleetclockError(
        f"The run {root / (run_id or default_id)} exists already, and is never overwritten. "
        "Choose another timer_results_run_id, or set timer_results_resume to finish it."
    )


def _as_text(labels: Mapping[Any, Any]) -> dict[str, str]:
    if len(labels) > MAX_LABELS:
        raise FleetclockError(f"timer_results_labels has {len(labels)} labels, and the limit is {MAX_LABELS}.")
    for name, value in labels.items():
        if isinstance(value, (Mapping, list)) or not str(name) or len(f"{name}{value}") > MAX_LABEL_CHARACTERS:
            raise FleetclockError(
                f"The label {str(name)[:40]!r} in timer_results_labels needs a name and one plain value, "
                f"together of at most {MAX_LABEL_CHARACTERS} characters."
            )
    return {str(name): "" if value is None else str(value) for name, value in labels.items()}
