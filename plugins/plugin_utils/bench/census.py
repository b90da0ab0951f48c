"""Runs the C program's census on a host, and gives what it heard."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, TypedDict, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.bench_output import parse_output
from ..runs.shapes import shaped
from ..shell.library import FACTS
from ..shell.machine import ShellMachine
from ..shell.protocol import Send
from . import work_dir
from .c_steps import c_program
from .request import BenchRequest, Skipped
from .workbench import Workbench, conditions_during

# The program gives up 30 s late by itself.
_SLACK_SECONDS = 45
_POD_LOGS = "/var/log/pods"


class Seen(TypedDict):
    """A program in a cgroup. Either is null where it is not known, and the root cgroup is too."""

    program: str | None
    cgroup: str | None


class Running(Seen):
    is_32_bit: bool


class Caller(Seen):
    file: str | None
    static: bool
    clock: str
    # In each batch of the census's time.
    calls: list[float]


class Heard(TypedDict):
    batch_seconds: list[float]
    listened_seconds: float
    # What a system call costs for each kind of clock, and a reading through the vDSO on a fast source.
    precise_ns: float
    coarse_ns: float
    cpu_time_ns: float
    fast_ns: float
    callers: list[Caller]
    running: list[Running]
    # The names of the kubelet's log folders, which tell a pod's name from its id.
    pods: list[str]


def listen(request: BenchRequest, seconds: int, send: Send) -> Heard:
    """Raises a FleetclockError with the reason where the host cannot have a census."""
    machine = ShellMachine(send)
    machine.fetch_ahead("\n".join([FACTS, work_dir.script_ahead(request.options["work_dir"])]))
    if machine.identity().user_id:
        raise Skipped("it needs root")
    program = c_program(request, machine)
    folder = work_dir.prepared(request.options["work_dir"], machine, request.options["lock_seconds"])
    request.ship([program.shipped], folder)
    bench = Workbench(folder)
    command: list[str | Path] = [program.path_on(bench), "--census", str(seconds)]
    output = parse_output("the census", bench.run(command, seconds=seconds + _SLACK_SECONDS, name="the census"))
    if output.get("skipped"):
        raise Skipped(output["skipped"][0]["reason"])
    conditions = conditions_during(bench.intervals)
    if conditions["clocksource"] != conditions["clocksource_after"]:
        raise Skipped("the clocksource changed meanwhile")
    heard = parse_heard(output)
    if any("pod" in (one["cgroup"] or "") for one in (*heard["callers"], *heard["running"])):
        heard["pods"] = [path.rpartition("/")[2] for path in machine.glob(f"{_POD_LOGS}/*")]
    machine.require_answers()
    return heard


def parse_heard(output: Mapping[str, object]) -> Heard:
    try:
        heard = shaped(Heard, {**cast("Mapping[str, object]", output["heard"]), "pods": []})
    except (ValueError, KeyError, TypeError) as error:
        raise FleetclockError(f"the census printed what cannot be used: {error}") from error
    for one in (*heard["callers"], *heard["running"]):
        one["program"], one["cgroup"] = _as_text(one["program"]), _as_text(one["cgroup"])
    for caller in heard["callers"]:
        caller["file"] = _as_text(caller["file"])
    return heard


def _as_text(name: str | None) -> str | None:
    """The program writes each byte of a name as one character."""
    return name and name.encode("latin-1", "replace").decode("utf-8", "replace")
