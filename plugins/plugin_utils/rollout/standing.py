"""How far a rollout and each of its hosts have come. Ansible's workers are processes, so they share it by files."""

from __future__ import annotations

import hashlib
import os
import pickle
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import ChangeRecord
from ...module_utils.switching.answers import Outlook
from ...module_utils.switching.mark import Mark
from ...module_utils.system.atomic import replace_file
from ..recording.change_run import ChangeRun, no_change
from ..runs.run_folder import RunFolder
from .ledger import Fleet, Ledger, Who
from .machine import Member, OpenHost, Status, Stop, Turn
from .rate import Reading
from .settings import Terms
from .timing import Cost, Pace

Value = TypeVar("Value")
NO_RESULT = "The host's task ended with no result."


@dataclass
class Standing:
    """One host's."""

    member: Member
    # Until a worker says otherwise, so that one which dies fails its host.
    status: Status = "failed"
    error: str | None = NO_RESULT
    change: ChangeRecord = field(default_factory=lambda: no_change("unchanged"))
    # Sources that a comparison did not measure, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # The last turn that it came through.
    passed: int = 0
    # Whether the play is to fail it, once the rollout has ended.
    fails: bool = False

    # What its check found.
    outlook: Outlook = field(default_factory=Outlook)
    facts: HostFacts = field(default_factory=HostFacts)
    who: Who | None = None
    kernel: str | None = None
    # Equal for two hosts that are asked for the same, in the same way.
    settings_digest: str = ""
    soak_seconds: int = 0
    clock: Reading | None = None
    check_cost: Cost | None = None

    mark: Mark | None = None
    # Where the ledger had the mark when this run began.
    entry: Path | None = None

    @property
    def is_at_work(self) -> bool:
        return self.error == NO_RESULT


@dataclass
class Rollout:
    """What is common to its hosts. Only the steps that run once write it. It spans the batches of a `serial` play."""

    id: str
    terms: Terms
    ledger_folder: Path
    fleet: Fleet
    # On the monotonic clock, which all workers share.
    began: float
    ended_runs: list[str] = field(default_factory=list)
    # Those that have come to the role, and those that later batches may bring.
    hosts: list[str] = field(default_factory=list)
    later_hosts: list[str] = field(default_factory=list)
    # The numbers of the turns in the latest plan.
    planned: range = range(1, 1)
    pace: Pace | None = None
    stop: Stop | None = None
    open_elsewhere: list[OpenHost] = field(default_factory=list)
    # The run folder of a tune or a revert, once there is something to record.
    run: ChangeRun | None = None
    # A file of this name asks the rollout to stop.
    stop_request: Path | None = None
    is_closed: bool = False

    @property
    def folder(self) -> RunFolder | None:
        return RunFolder(Path(self.run["path"])) if self.run else None

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.ledger_folder, self.id, self.fleet, self.ended_runs)


class Start(NamedTuple):
    """When a turn began, and which host's worker began it. With a `pause`, it did not begin."""

    time: float
    host: str
    pause: Stop | None


class Board:
    """`folder` is private to one ansible-playbook command, and goes when that ends."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def has_rollout(self) -> bool:
        return self._path("rollout").exists()

    def rollout(self) -> Rollout:
        rollout: Rollout = self._read("rollout")
        return rollout

    def post_rollout(self, rollout: Rollout) -> None:
        self._write("rollout", rollout)

    def standing(self, name: str) -> Standing | None:
        """None for a host that has not come to the role."""
        standing: Standing | None = self._read(f"host {name}")
        return standing

    def standings(self, names: list[str]) -> list[Standing]:
        return [standing for standing in map(self.standing, names) if standing]

    def post(self, standing: Standing) -> None:
        self._write(f"host {standing.member.name}", standing)

    def post_turn(self, turn: Turn) -> None:
        """A file for each turn, so that a worker reads its own alone."""
        self._write(f"turn {turn.number}", turn)

    def turn(self, number: int) -> Turn:
        turn: Turn = self._read(f"turn {number}")
        return turn

    def start(self, number: int) -> Start | None:
        start: Start | None = self._read(f"start {number}")
        return start

    def pause(self) -> Stop | None:
        """Why the rollout has ended early at the operator's wish, if it has."""
        pause: Stop | None = self._read("pause")
        return pause

    def agree(self, key: str, proposal: Value) -> Value:
        """Of the workers that propose something under one key, all get what the first proposed."""
        draft = self._path(f"{key} {os.getpid()}")
        draft.write_bytes(pickle.dumps(proposal))
        with suppress(FileExistsError):
            os.link(draft, self._path(key))
        draft.unlink()
        agreed: Value = self._read(key)
        return agreed

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()

    def _read(self, key: str) -> Any:
        path = self._path(key)
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _write(self, key: str, value: object) -> None:
        replace_file(self._path(key), pickle.dumps(value), sync=False)
