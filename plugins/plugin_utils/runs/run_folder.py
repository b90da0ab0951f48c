"""The run folder: the record from which the report, InfluxDB and the regression check are all fed."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Iterator
from urllib.parse import quote

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile, Run
from .files import write_atomically
from .host_file import is_change, parse_time, read_host_file

MAX_RUN_ID_BYTES = 200
_MAX_STEM = 200


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    def host_path(self, name: str) -> Path:
        return self.path / "hosts" / f"{file_stem(name)}.json"

    def host_paths(self) -> list[Path]:
        return sorted(path for path in (self.path / "hosts").glob("*.json") if not path.name.startswith("."))

    def read_host(self, name: str) -> HostFile | None:
        path = self.host_path(name)
        return read_host_file(path) if path.exists() else None

    def write_host(self, record: HostFile) -> None:
        write_atomically(self.host_path(record["host"]["name"]), json.dumps(record, ensure_ascii=False) + "\n")

    def hosts(self, problems: list[str]) -> Iterator[HostFile]:
        """Yields each readable host file, one at a time, and adds a message to `problems` for each other one."""
        for path in self.host_paths():
            try:
                yield read_host_file(path)
            except FleetclockError as error:
                problems.append(str(error))

    def run(self) -> Run | None:
        """The `run` section, which all of a run's host files share; None if no file is readable."""
        return next((record["run"] for record in self.hosts([])), None)

    def started(self) -> datetime | None:
        run = self.run()
        return parse_time(run["started"]) if run else None


def file_stem(name: str) -> str:
    """A file name that stays inside its folder, and differs for any two names."""
    stem = quote(name, safe="", errors="surrogatepass").replace("~", "%7E")
    if stem.startswith("."):
        stem = "%2E" + stem[1:]
    if len(stem) > _MAX_STEM:
        stem = f"{stem[: _MAX_STEM - 17]}~{hashlib.sha256(stem.encode()).hexdigest()[:16]}"
    return stem


def results_path(results_dir: str) -> Path:
    """Relative paths start at the folder where Ansible was started, never inside the collection."""
    if not results_dir.strip():
        raise FleetclockError("timer_results_dir is empty. Name the folder that holds the runs.")
    return Path(results_dir).expanduser().absolute()


def check_run_id(run_id: str) -> str:
    if not run_id.strip() or run_id.startswith(".") or "/" in run_id or not run_id.isprintable():
        raise FleetclockError(
            f"timer_results_run_id {run_id!r} cannot name a folder. Leave out slashes, control characters "
            "and a leading dot."
        )
    if len(run_id.encode()) > MAX_RUN_ID_BYTES:
        raise FleetclockError(f"timer_results_run_id is longer than {MAX_RUN_ID_BYTES} bytes. Shorten it.")
    return run_id


def list_runs(results_dir: str) -> list[RunFolder]:
    """Every run, oldest first. A run with no readable host file has no known time, and comes first."""
    root = results_path(results_dir)
    runs = [RunFolder(hosts.parent) for hosts in root.glob("*/hosts")]
    runs = [run for run in runs if run.host_paths()]
    if not runs:
        raise FleetclockError(f"There is no run in {root}. Run the benchmark playbook, or set timer_results_dir.")
    return sorted(runs, key=_age)


def find_run(results_dir: str, run_id: str | None) -> RunFolder:
    """The run of that name, or else the newest. A tune or a revert is the newest only where there is nothing else."""
    if not run_id:
        runs = list_runs(results_dir)
        return next((run for run in reversed(runs) if not is_change(run.run())), runs[-1])
    run = RunFolder(results_path(results_dir) / check_run_id(run_id))
    if not run.host_paths():
        newest = ", ".join(known.id for known in list_runs(results_dir)[-5:])
        raise FleetclockError(f"There is no run {run_id!r} in {run.path.parent}. The newest are: {newest}.")
    return run


def _age(run: RunFolder) -> tuple[float, str]:
    started = run.started()
    return (started.timestamp() if started else float("-inf"), run.id)
