"""How far each host has come in this run. Ansible's workers are processes, so they share it through files."""

from __future__ import annotations

import hashlib
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils.records.host_file import ChangeRecord
from ...module_utils.switching.answers import Outlook
from ...module_utils.switching.mark import Mark
from ...module_utils.system.atomic import replace_file
from ..recording.change_run import no_change
from .machine import Member, Plan, Status, Turn


@dataclass
class Standing:
    member: Member
    # Until a worker says otherwise, so that one which dies fails its host.
    status: Status = "failed"
    error: str | None = "The host's task ended with no result."
    # What its preflight returned.
    outlook: Outlook = field(default_factory=Outlook)
    mark: Mark | None = None
    change: ChangeRecord = field(default_factory=lambda: no_change("unchanged"))
    # Sources that a comparison did not measure, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # The last turn that it came through, and when its last work ended, on the monotonic clock.
    passed: int = 0
    ended_at: float = 0


class Board:
    """`folder` is private to one ansible-playbook command, and goes when that ends."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def standing(self, name: str) -> Standing:
        standing: Standing | None = self._read(f"host {name}")
        return standing or Standing(Member(name, refused=True))

    def post(self, standing: Standing) -> None:
        self._write(f"host {standing.member.name}", standing)

    def post_plan(self, plan: Plan) -> None:
        """A file for each turn, so that a worker reads its own alone."""
        self._write("stop", plan.stop)
        for turn in plan.turns:
            self._write(f"turn {turn.number}", turn)

    def turn(self, number: int) -> Turn:
        turn: Turn = self._read(f"turn {number}")
        return turn

    def stop(self) -> str | None:
        stop: str | None = self._read("stop")
        return stop

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()

    def _read(self, key: str) -> Any:
        path = self._path(key)
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def _write(self, key: str, value: object) -> None:
        replace_file(self._path(key), pickle.dumps(value), sync=False)
