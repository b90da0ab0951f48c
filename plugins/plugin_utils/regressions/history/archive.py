"""Finds the judged run, its history and its baseline: in the results folder, and what that lacks in InfluxDB."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Callable

from ....module_utils.errors import FleetclockError
from ....module_utils.records.host_file import Run
from ...census.gains import CENSUS_KINDS
from ...runs.host_file import is_ahead, is_change, place_in_time
from ...runs.run_folder import RunFolder, check_run_id, find_run, is_same_run, run_sections
from ..published import Published
from ..samples import ArchivedRun, Baseline, Sample, is_measuring
from ..services import RunCensus
from .summaries import read_files, read_run

# History ends at whichever comes first, so that a check takes bounded time in a folder that only grows.
MAX_HISTORY_RUNS = 400
MAX_HISTORY_FILES = 600_000
# InfluxDB gives a host's figures far more slowly than a summary does.
MAX_PUBLISHED_FILES = 100_000
LEAST_HISTORY_RUNS = 5
BASELINE_RUNS = 10
MAX_CENSUS_RUNS = 60


@dataclass(eq=False)
class _Stored:
    id: str
    section: Run
    read: Callable[[], ArchivedRun]
    is_published: bool = False

    @cached_property
    def content(self) -> ArchivedRun:
        return self.read()


class Archive:
    """The runs that one check can see. With `keep`, it writes the summaries that are missing."""

    def __init__(
        self, results_dir: str, run_id: str | None, *, published: Published | None = None, keep: bool = False
    ) -> None:
        self._sections = {folder: run for folder, run in run_sections(results_dir).items() if not is_change(run)}
        self._published, self._unavailable = published, ""
        self._stored = {
            folder: _Stored(folder.id, run, partial(read_run, folder, keep=keep))
            for folder, run in self._sections.items()
        }
        self._is_named = bool(run_id)
        self._in_full = cache(partial(read_files, keep=keep))
        self.folder = find_run(results_dir, run_id) if run_id or not self._sections else self._newest()
        self.run, self.checksums = self._in_full(self.folder)
        if is_change(self.run.record):
            raise FleetclockError(
                f"Run {self.folder.id} is the record of a {self.run.record['kind']}, and has no figures to judge. "
                "Run the benchmark playbook, and judge that run."
            )
        if not self.run.record:
            raise FleetclockError(f"No host file of run {self.folder.id} is readable. {self.run.problems[0]}")

    @property
    def left_out(self) -> list[str]:
        """What could not serve as history."""
        others = [one for folder, one in self._stored.items() if folder != self.folder]
        reasons = [
            f"Run {one.id} is dated {one.section['started']}, which is in the future. Correct the clock of the "
            "controller that made it, and remove that run."
            for one in others
            if _is_ahead(one.section)
        ]
        # A login that may only write is no fault where the folder has history enough.
        if self._unavailable and sum(is_measuring(one.section) for one in others) < BASELINE_RUNS:
            reasons.append(self._unavailable)
        already_read = [one.content for one in others if "content" in vars(one)]
        return reasons + [problem for run in already_read for problem in run.problems]

    def history(self) -> list[Sample]:
        """The earlier runs' samples, oldest first. Of the runs without figures, only the newest few count."""
        runs: list[ArchivedRun] = []
        files = published = measured = 0
        for stored in self._earlier:
            is_full = files >= MAX_HISTORY_FILES or (stored.is_published and published >= MAX_PUBLISHED_FILES)
            if measured >= MAX_HISTORY_RUNS or (is_full and measured >= LEAST_HISTORY_RUNS):
                break
            if is_measuring(stored.section) or len(runs) - measured < LEAST_HISTORY_RUNS:
                runs.append(stored.content)
                files += len(runs[-1].samples)
                if stored.is_published:
                    published += len(runs[-1].samples)
                measured += runs[-1].has_figures
        return [sample for run in reversed(runs) for sample in run.samples]

    def censuses(self) -> list[RunCensus]:
        """Oldest first. The last is the one to judge: the run's own, or that of an audit from that day or later."""
        earlier = [one for one in self._earlier if not one.is_published]
        later = []
        if not self._is_named:
            later = [one for folder, one in self._stored.items() if folder != self.folder and one not in earlier]
        own = _Stored(self.folder.id, self.run.record, lambda: self.run)
        runs = [one for one in (*reversed(later), own, *earlier) if not _is_ahead(one.section)]
        day_before = place_in_time(self.run.record["started"]) - 86400
        found: list[RunCensus] = []
        for stored in [one for one in runs if one.section.get("kind") in CENSUS_KINDS][:MAX_CENSUS_RUNS]:
            if not found and place_in_time(stored.section["started"]) < day_before:
                break
            if stored.content.services:
                found.append(RunCensus(stored.content.record, stored.content.services))
        return found[::-1]

    def baseline_run(self, run_id: str) -> Baseline:
        named = RunFolder(self.folder.path.parent / check_run_id(run_id))
        if named == self.folder or is_same_run(self._section, named.run() or {}):
            raise FleetclockError(
                f"Run {run_id} cannot be its own baseline. Measure the candidate, or name it in timer_results_run_id."
            )
        if named not in self._stored and named.host_files():
            # A link or a copy, which is a fair way to name a baseline.
            return Baseline(f"run {run_id}", read_run(named, keep=False).samples)
        found = (one.content for one in (*self._stored.values(), *self._earlier) if one.id == run_id)
        return Baseline(f"run {run_id}", next(found, ArchivedRun()).samples)

    def baseline_image(self, image: str) -> Baseline:
        """The image's hosts in the latest runs that have any, the judged run included."""
        runs: list[list[Sample]] = []
        for stored in (None, *self._earlier[:MAX_HISTORY_RUNS]):
            if len(runs) == BASELINE_RUNS:
                break
            run = stored.content if stored else self.run
            if hosts := [one for one in run.samples if one.facts.image == image and one.calls]:
                runs.append(hosts)
        return Baseline(f"image {image}", [sample for hosts in reversed(runs) for sample in hosts], image)

    @cached_property
    def _section(self) -> Run:
        """The judged run's own, which names it as it was made."""
        return self._sections.get(self.folder) or self.folder.run() or {}

    @cached_property
    def _earlier(self) -> list[_Stored]:
        """The runs before the judged one, newest first."""
        # The judged folder may be a link to one of them, or a copy.
        runs = [one for one in self._stored.values() if not is_same_run(self._section, one.section)]
        if not _is_ahead(self.run.record):
            own_place = place_in_time(self._section.get("started")), self._section.get("id", "")
            runs = [one for one in runs if (place_in_time(one.section.get("started")), one.id) < own_place]
        runs = [one for one in runs if not _is_ahead(one.section)]
        runs += self._only_published()
        return sorted(runs, key=lambda one: place_in_time(one.section.get("started")))[::-1]

    def _only_published(self) -> list[_Stored]:
        if not self._published:
            return []
        try:
            sections = self._published.runs_before(self.run.record, but_not=self._sections.values())
        except FleetclockError as error:
            self._unavailable = str(error)
            return []
        runs, names = [], {folder.id for folder in self._sections}
        for section in sections:
            # Each job of a pipeline may have given its run the same name.
            name = f"{section['id']} of {section['started']}" if section["id"] in names else section["id"]
            names.add(name)
            runs.append(_Stored(name, section, partial(self._fetch, section, name), is_published=True))
        return runs

    def _fetch(self, section: Run, name: str) -> ArchivedRun:
        """Reads a run from InfluxDB. After one failure it asks no more, since each could take the whole time limit."""
        try:
            if self._published and not self._unavailable:
                return self._published.read(section, name)
        except FleetclockError as error:
            self._unavailable = str(error)
        return ArchivedRun()

    def _newest(self) -> RunFolder:
        folders = list(self._sections)
        measuring = (folder for folder in reversed(folders) if self._meant_to_measure(folder))
        newest = next(measuring, folders[-1])
        # A run with no readable file has no known start.
        for folder, run in self._sections.items():
            if not run and _written(folder) >= _written(newest):
                raise FleetclockError(
                    f"Run {folder.id} may be the newest, but none of its host files is readable. "
                    f"{self._stored[folder].content.problems[0]} To judge another run, set timer_results_run_id."
                )
        return newest

    def _meant_to_measure(self, folder: RunFolder) -> bool:
        if is_measuring(self._sections[folder]):
            return self._in_full(folder)[0].meant_to_measure
        return self._stored[folder].content.meant_to_measure


def _is_ahead(run: Run) -> bool:
    return bool(run) and is_ahead(run["started"])


def _written(folder: RunFolder) -> float:
    return (folder.path / "hosts").stat().st_mtime
