"""The run folder: the record from which the report, InfluxDB and the regression check are all fed."""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator
from urllib.parse import quote

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile, Run
from .files import write_atomically
from .host_file import MAX_BYTES, UnusableFile, is_change, place_in_time, read_host_file

MAX_RUN_ID_BYTES = 200
_MAX_STEM = 200
_VOTERS = 15


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    def host_path(self, name: str) -> Path:
        return self.path / "hosts" / f"{file_stem(name)}.json"

    def host_files(self) -> list[os.DirEntry[str]]:
        """Lists the host files, unsorted. It is far cheaper than `host_paths`."""
        try:
            with os.scandir(self.path / "hosts") as entries:
                return [entry for entry in entries if entry.name.endswith(".json") and entry.name[0] != "."]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise FleetclockError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error

    def host_paths(self) -> list[Path]:
        return [Path(path) for path in sorted(entry.path for entry in self.host_files())]

    def checksums(self) -> dict[str, int]:
        """Returns each host file's checksum by its name. Unlike a file's time, that survives a copy."""
        sums = {}
        for entry in self.host_files():
            with suppress(OSError):
                if entry.stat().st_size <= MAX_BYTES:
                    sums[entry.name] = zlib.crc32(Path(entry.path).read_bytes())
        return dict(sorted(sums.items()))

    def read_host(self, name: str) -> HostFile | None:
        path = self.host_path(name)
        if not path.exists():
            return None
        return read_host_file(path)

    def write_host(self, record: HostFile) -> None:
        write_atomically(self.host_path(record["host"]["name"]), json.dumps(record, ensure_ascii=False) + "\n")

    def hosts(self, problems: list[str]) -> Iterator[HostFile]:
        """Yields each readable host file, one at a time, and adds a message to `problems` for each other one."""
        run, names = self.run(), set[str]()
        for path in self.host_paths():
            try:
                record = read_host_file(path)
                self._require_own(path, record, run or record["run"], names)
            except UnusableFile as error:
                problems.append(str(error))
            else:
                names.add(record["host"]["name"])
                yield record

    def run(self) -> Run | None:
        """The `run` section, which all of a run's host files share; None if no file is readable."""
        sections: list[Run] = []
        for path in sorted(entry.path for entry in self.host_files()):
            with suppress(UnusableFile):
                sections.append(read_host_file(Path(path))["run"])
                if sections[-1]["id"] == self.id:
                    return sections[-1]
            if len(sections) == _VOTERS:
                break
        # The folder has been renamed. A file of another run may have strayed into it.
        votes = Counter(section["id"] for section in sections)
        return max(sections, key=lambda section: (votes[section["id"]], section["started"]), default=None)

    def _require_own(self, path: Path, record: HostFile, run: Run, names: set[str]) -> None:
        name, own = record["host"]["name"], record["run"]
        if own["id"] != run["id"] and own["started"] != run["started"]:
            raise UnusableFile(f"{path} belongs to the run {own['id']}, and is left out. Move it out of this run.")
        if name in names or (path.stem not in (name, file_stem(name)) and self.host_path(name).exists()):
            raise UnusableFile(f"{path} is a second file for the host {name}, and is left out. Remove it.")


def file_stem(name: str) -> str:
    """A file name that stays inside its folder, and differs for any two names."""
    stem = quote(name, safe="", errors="surrogatepass").replace("~", "%7E")
    if stem.startswith("."):
        stem = "%2E" + stem[1:]
    if len(stem) > _MAX_STEM:
        stem = f"{stem[: _MAX_STEM - 17]}~{hashlib.sha256(stem.encode()).hexdigest()[:16]}"
    return stem


def results_path(results_dir: str) -> Path:
    """Makes the results folder absolute, from where Ansible was started and never from inside the collection."""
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
    return list(run_sections(results_dir))


def run_sections(results_dir: str) -> dict[RunFolder, Run]:
    """Every run once, oldest first. Those with no known or no credible time come first."""
    root = results_path(results_dir)
    folders = [RunFolder(hosts.parent) for hosts in root.glob("*/hosts")]
    found = {folder: folder.run() or {} for folder in folders}
    runs = [folder for folder in _without_copies(found) if found[folder] or folder.host_files()]
    if not runs:
        raise FleetclockError(f"There is no run in {root}. Run the benchmark playbook, or set timer_results_dir.")
    runs.sort(key=lambda folder: (place_in_time(found[folder].get("started")), folder.id))
    return {folder: found[folder] for folder in runs}


def is_same_run(one: Run, other: Run) -> bool:
    return bool(one) and _identity(one) == _identity(other)


def _identity(run: Run) -> tuple[str | None, ...]:
    return run.get("id"), run.get("started"), run.get("kind")


def _without_copies(sections: dict[RunFolder, Run]) -> Iterator[RunFolder]:
    """Leaves out links to runs and copies of them. A slice that was fetched by hand has other hosts, and stays."""
    alike: dict[object, list[RunFolder]] = defaultdict(list)
    for folder, run in sections.items():
        alike[_identity(run) if run else folder.path.resolve()].append(folder)
    for folders in alike.values():
        if len(folders) == 1:
            yield folders[0]
            continue
        files = {folder: {entry.name for entry in folder.host_files()} for folder in folders}
        own_id, seen = sections[folders[0]].get("id"), set[str]()
        for folder in sorted(
            folders, key=lambda one: (-len(files[one]), one.path.is_symlink(), one.id != own_id, one.id)
        ):
            if not files[folder] <= seen:
                seen |= files[folder]
                yield folder


def find_run(results_dir: str, run_id: str | None) -> RunFolder:
    """The run of that name, or else the newest. A tune or a revert is the newest only where there is nothing else."""
    if not run_id:
        sections = run_sections(results_dir)
        visits = [folder for folder, section in sections.items() if not is_change(section)]
        return (visits or list(sections))[-1]
    run = RunFolder(results_path(results_dir) / check_run_id(run_id))
    if not run.host_files():
        newest = ", ".join(known.id for known in list_runs(results_dir)[-5:])
        raise FleetclockError(f"There is no run {run_id!r} in {run.path.parent}. The newest are: {newest}.")
    return run
