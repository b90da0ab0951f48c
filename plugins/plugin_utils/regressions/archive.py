"""Reads the judged run, its history and its baseline from the results folder."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import Run
from ..runs.host_file import MEASURING_KINDS, is_change
from ..runs.run_folder import RunFolder, check_run_id, find_run, list_runs
from .judge import Baseline
from .samples import Sample, sample_of

# History ends at whichever comes first, so that a check takes bounded time in a folder that only grows.
MAX_HISTORY_RUNS = 400
MAX_HISTORY_FILES = 30_000
LEAST_HISTORY_RUNS = 5
BASELINE_RUNS = 10


@dataclass
class ArchivedRun:
    folder: RunFolder
    record: Run = field(default_factory=Run)
    samples: list[Sample] = field(default_factory=list)
    failures: list[HostFacts] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def has_figures(self) -> bool:
        return any(sample.calls for sample in self.samples)

    @property
    def meant_to_measure(self) -> bool:
        """A benchmark that failed everywhere is still the newest one: an older run must not pass in its place."""
        measuring = (self.record.get("kind") or "benchmark") in MEASURING_KINDS
        return self.has_figures or (measuring and bool(self.failures or self.problems))


def read_run(folder: RunFolder) -> ArchivedRun:
    run = ArchivedRun(folder)
    for record in folder.hosts(run.problems):
        # A folder may have been copied or renamed, and its name is what operators type.
        run.record = run.record or {**record["run"], "id": folder.id}
        record["run"] = {**record["run"], "id": folder.id}
        run.samples.append(sample_of(record))
        if record["host"]["status"] != "ok":
            run.failures.append(record["host"])
    return run


class Archive:
    def __init__(self, results_dir: str, run_id: str | None) -> None:
        self._folders = [folder for folder in list_runs(results_dir) if not is_change(folder.run())]
        self._read: dict[RunFolder, ArchivedRun] = {}
        self.run = self._run(find_run(results_dir, run_id)) if run_id or not self._folders else self._newest()
        if is_change(self.run.record):
            raise FleetclockError(
                f"Run {self.run.folder.id} is the record of a {self.run.record['kind']}, and has no figures to judge. "
                "Run the benchmark playbook, and judge that run."
            )
        if not self.run.record:
            raise FleetclockError(f"No host file of run {self.run.folder.id} is readable. {self.run.problems[0]}")
        self._earlier = self._folders[: self._folders.index(self.run.folder)][::-1]

    @property
    def problems_elsewhere(self) -> list[str]:
        return [problem for run in self._read.values() if run is not self.run for problem in run.problems]

    def history(self) -> list[Sample]:
        """Oldest first. Of the runs without figures, only the newest few are worth their share of the limits."""
        runs: list[ArchivedRun] = []
        files = 0
        for folder in self._earlier:
            measured = sum(run.has_figures for run in runs)
            if measured >= MAX_HISTORY_RUNS or (files >= MAX_HISTORY_FILES and measured >= LEAST_HISTORY_RUNS):
                break
            is_measuring = ((folder.run() or {}).get("kind") or "benchmark") in MEASURING_KINDS
            if is_measuring or len(runs) - measured < LEAST_HISTORY_RUNS:
                runs.append(self._run(folder))
                files += len(runs[-1].samples)
        return [sample for run in reversed(runs) for sample in run.samples]

    def baseline_run(self, run_id: str) -> Baseline:
        if check_run_id(run_id) == self.run.folder.id:
            raise FleetclockError(
                f"Run {run_id} cannot be its own baseline. Measure the candidate, or name it in timer_results_run_id."
            )
        samples = [sample for folder in self._folders if folder.id == run_id for sample in self._run(folder).samples]
        return Baseline(f"run {run_id}", samples)

    def baseline_image(self, image: str) -> Baseline:
        """The image's hosts in the latest runs that have any, the judged run included."""
        runs: list[list[Sample]] = []
        for folder in (self.run.folder, *self._earlier):
            if len(runs) == BASELINE_RUNS:
                break
            if hosts := [one for one in self._run(folder).samples if one.facts.image == image and one.calls]:
                runs.append(hosts)
        return Baseline(f"image {image}", [sample for hosts in reversed(runs) for sample in hosts], image)

    def _run(self, folder: RunFolder) -> ArchivedRun:
        if folder not in self._read:
            self._read[folder] = read_run(folder)
        return self._read[folder]

    def _newest(self) -> ArchivedRun:
        runs = map(self._run, reversed(self._folders))
        newest = next((run for run in runs if run.meant_to_measure), None) or self._run(self._folders[-1])
        # A run with no readable file has no known start, and sorts first.
        for folder in self._folders:
            if folder.run():
                break
            if _written(folder) >= _written(newest.folder):
                raise FleetclockError(
                    f"Run {folder.id} may be the newest, but none of its host files is readable. "
                    f"{self._run(folder).problems[0]} To judge another run, set timer_results_run_id."
                )
        return newest


def _written(folder: RunFolder) -> float:
    return (folder.path / "hosts").stat().st_mtime
