"""Where one step runs its programs, each with a record of what else went on meanwhile."""

from __future__ import annotations

import math
import posixpath
import re
from pathlib import Path
from typing import Sequence

from ..facts.cpu import cpu_seconds
from ..shell.machine import output_of, seconds_of
from ..shell.protocol import Answer, call
from ..system.tree import Tree
from .conditions import Interval, Reading
from .work_dir import WorkDir

_NOTHING = Answer(b"", "")
_DURATION = re.compile(r"(\d{1,9})m *(\d{1,9})[.,](\d+)s")


class Workbench:
    def __init__(self, work_dir: WorkDir) -> None:
        self.work_dir, self.tree = work_dir, Tree("/", work_dir.machine)
        self.intervals: list[Interval] = []

    def path(self, program: str) -> Path:
        return self.work_dir.programs / program

    def run(self, command: Sequence[str | Path], *, seconds: float, name: str = "", leaves: str = "") -> str:
        """Returns what it printed, or with `leaves`, that file of the scratch folder in which it then runs."""
        answers = self.work_dir.locked(
            call("launch", self.work_dir.programs, leaves, math.ceil(seconds), *command), seconds
        )
        launch, before, after, times, left = (
            answers.get((word,), _NOTHING) for word in ("launch", "before", "after", "times", "left")
        )
        printed = output_of(launch, name or posixpath.basename(command[0]), seconds)
        spent = _DURATION.findall(times.text)
        own = sum(int(minutes) * 60 + float(f"{whole}.{fraction}") for minutes, whole, fraction in spent)
        self.intervals.append(Interval(_reading(before), _reading(after), seconds_of(launch), own))
        return left.text if leaves else printed


def _reading(answer: Answer) -> Reading:
    proc_stat, source = [*answer.text.split("\0"), ""][:2]
    return Reading(cpu_seconds(proc_stat), source.strip() or None)
