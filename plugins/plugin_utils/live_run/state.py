"""All that passes between the tasks of a run. docs/architecture.md shows who writes and reads each part."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Collection, Iterator, Sequence, TypedDict

from ...module_utils.records.host_file import Run
from ..bench.request import Program
from ..runs.run_folder import RunFolder
from ..runtime.scratch import Scratch, Slot


class Failure(TypedDict):
    """Why the play is to fail a host."""

    message: str
    unreachable: bool


@dataclass
class LiveRun:
    """A run that this ansible-playbook command is making. Only tasks that run once write it."""

    number: int
    kind: str
    # The batches of a `serial` play add to one run.
    play: str
    check_mode: bool
    # None in check mode, and for as long as a tune or a revert has nothing to record.
    path: str | None = None
    section: Run | None = None
    resumed: bool = False
    # Those of the batch in hand, as a rollout found them. The closing step adds what the hosts' files say.
    failures: dict[str, Failure] = field(default_factory=dict)

    @property
    def folder(self) -> RunFolder | None:
        return RunFolder(Path(self.path)) if self.path else None

    @property
    def scratch(self) -> Scratch:
        """For the state of its own steps, such as a rollout's."""
        return Scratch.of_command().folder(f"run-{self.number}")

    @property
    def hosts(self) -> Slot[list[str]]:
        """Those of its batches so far. They are kept apart, since each host's task reads the run."""
        return self.scratch.slot("hosts", list[str])

    def as_saved(self) -> LiveRun:
        return _slot(self.number).require()

    def save(self) -> None:
        _slot(self.number).put(self)
        _current().put(self.number)


def current_run() -> LiveRun:
    """The run that was opened last. All hosts go through a role in step, so it is that of the calling task."""
    return _slot(_current().require()).require()


def runs_so_far() -> Iterator[LiveRun]:
    """Oldest first."""
    number = 0
    while run := _slot(number).get():
        yield run
        number += 1


def newest_folders(hosts: Sequence[str] | None, kinds: Collection[str] | None = None) -> list[RunFolder]:
    """The newest run of those kinds for each of the hosts, or with None for each host of any run. Oldest first."""
    newest: dict[str, LiveRun] = {}
    for run in runs_so_far():
        if run.path and (kinds is None or run.kind in kinds):
            newest.update(dict.fromkeys(run.hosts.require(), run))
    wanted = newest.keys() if hosts is None else newest.keys() & hosts
    paths = {newest[host].number: newest[host].path for host in wanted}
    return [RunFolder(Path(str(path))) for _number, path in sorted(paths.items())]


def only_checked() -> bool:
    """Whether this command has opened runs, and all of them in check mode, which writes nothing."""
    runs = list(runs_so_far())
    return bool(runs) and all(run.check_mode for run in runs)


def programs() -> Slot[dict[str, Program]]:
    """The benchmarks that have been built for the batch in hand."""
    return Scratch.of_command().slot("programs", dict[str, Program])


def _slot(number: int) -> Slot[LiveRun]:
    return Scratch.of_command().slot(f"run {number}", LiveRun)


def _current() -> Slot[int]:
    return Scratch.of_command().slot("current run", int)
