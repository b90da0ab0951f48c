"""Runs one step's programs, and records what else went on meanwhile and whether that weakens the figures."""

from __future__ import annotations

import math
import posixpath
import re
from pathlib import Path
from typing import NamedTuple, Sequence

from ...module_utils.facts.host import CpuSeconds, cpu_seconds
from ...module_utils.records.measurement import Conditions
from ...module_utils.system.tree import Tree
from ..shell.machine import ShellMachine, output_of, seconds_of
from ..shell.protocol import ShellReply, call
from .work_dir import WorkDir

# Shares of all CPUs' time. Medians of short batches shrug off less than this.
STEAL_LIMIT = 0.05
BUSY_LIMIT = 0.25
# Two readings with nothing of ours between them. It needs the work folder's functions.
GLANCE = "readings first; sleep 0.2; readings second"

_NOTHING = ShellReply(b"", "")
_DURATION = re.compile(r"(\d{1,9})m *(\d{1,9})[.,](\d+)s")


class Snapshot(NamedTuple):
    cpu: CpuSeconds
    clocksource: str | None


class Interval(NamedTuple):
    """One program's run."""

    before: Snapshot
    after: Snapshot
    seconds: float
    own_cpu_seconds: float


def conditions_during(intervals: Sequence[Interval]) -> Conditions:
    total = sum(each.after.cpu.total - each.before.cpu.total for each in intervals)
    steal = sum(each.after.cpu.steal - each.before.cpu.steal for each in intervals)
    others = sum(each.after.cpu.busy - each.before.cpu.busy - each.own_cpu_seconds for each in intervals)
    first, *later = [moment.clocksource for each in intervals for moment in (each.before, each.after)]
    return {
        "seconds": round(sum(each.seconds for each in intervals), 3),
        "clocksource": first,
        "clocksource_after": next((name for name in later if name != first), first),
        "steal_share": round(steal / total, 4) if total > 0 else None,
        "busy_share": round(max(others, 0) / total, 4) if total > 0 else None,
    }


def weaknesses(conditions: Conditions, *, emulated: bool) -> list[str]:
    quota = conditions.get("quota_cpus")
    holds = {
        "steal": (conditions["steal_share"] or 0) > STEAL_LIMIT,
        "busy": (conditions["busy_share"] or 0) > BUSY_LIMIT,
        "quota": bool(quota and quota < conditions["allowed_cpus"]),
        "emulated": emulated,
        "clocksource-changed": conditions["clocksource"] != conditions["clocksource_after"],
    }
    return [word for word, held in holds.items() if held]


def is_busy(machine: ShellMachine) -> bool:
    """Whether other work kept the host busy during GLANCE, which the machine has fetched ahead."""
    first, second = (_snapshot(machine.ask(name, script=":")) for name in ("first", "second"))
    return (conditions_during([Interval(first, second, 0, 0)])["busy_share"] or 0) > BUSY_LIMIT


class Workbench:
    def __init__(self, work_dir: WorkDir) -> None:
        self.work_dir, self.tree = work_dir, Tree("/", work_dir.machine)
        self.intervals: list[Interval] = []

    def path(self, program: str) -> Path:
        return self.work_dir.programs / program

    def run(self, command: Sequence[str | Path], *, seconds: float, name: str = "", leaves: str = "") -> str:
        """Runs a program and returns its output, or with `leaves`, that file of the scratch folder that it ran in."""
        answers = self.work_dir.locked(
            call("launch", self.work_dir.programs, leaves, math.ceil(seconds), *command), seconds
        )
        launch, before, after, times, left = (
            answers.get((word,), _NOTHING) for word in ("launch", "before", "after", "times", "left")
        )
        printed = output_of(launch, name or posixpath.basename(command[0]), seconds)
        spent = _DURATION.findall(times.text)
        own = sum(int(minutes) * 60 + float(f"{whole}.{fraction}") for minutes, whole, fraction in spent)
        self.intervals.append(Interval(_snapshot(before), _snapshot(after), seconds_of(launch), own))
        return left.text if leaves else printed


def _snapshot(answer: ShellReply) -> Snapshot:
    proc_stat, source = [*answer.text.split("\0"), ""][:2]
    return Snapshot(cpu_seconds(proc_stat), source.strip() or None)
