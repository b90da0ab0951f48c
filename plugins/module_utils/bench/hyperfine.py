"""Timing whole processes with hyperfine, at two numbers of calls so that start-up cancels out."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from ..errors import FleetclockError
from ..records.measurement import Measurement
from ..system.process import ProgramFailed, run_program
from ..system.tools import find_tool
from ..system.tree import Tree
from .c_steps import c_program, host_compiler
from .jvms import PLAIN_ENVIRONMENT
from .references import reference_row, refuse_on_shared_timer
from .request import Output, Request, Skipped, Step
from .work_dir import explained

CALLS_SOURCE = "fleetclock-calls.c"
# The shorter run is long enough for a JVM to have compiled its loop.
SHORT_SECONDS, LONG_SECONDS = 0.1, 0.5
ROUNDS, RUNS = 5, 3
_PILOT_CALLS: list[int] = [10**power for power in range(4, 11)]


class Timing(NamedTuple):
    wall: float
    user: float
    system: float


# Times the program at each number of calls, that many runs each.
Timer = Callable[[Sequence[int], int], Sequence[Timing]]


def calls_program(architecture: str) -> str:
    return f"fleetclock-calls-{architecture}"


def plan_c_hyperfine(request: Request) -> Iterator[Step]:
    if request.options["profile"] != "full":
        return
    on_host = request.options["build"] == "host"
    if not on_host and not _runs_cross_built(request):
        raise Skipped("the controller's build does not run on this host")
    program = request.require(CALLS_SOURCE if on_host else calls_program(os.uname().machine))
    hyperfine = find_hyperfine(request)

    def run(paths: Mapping[str, Path]) -> Output:
        source = paths[program]
        with explained(source.parent), tempfile.TemporaryDirectory(dir=source.parent) as scratch:
            calls = Path(scratch, "calls") if on_host else source
            try:
                if on_host:
                    run_program([host_compiler(), "-O2", source, "-o", calls], seconds=request.program_seconds)
                timer = partial(time_calls, hyperfine, [str(calls)], source.parent, request.program_seconds)
                return {"measurements": [measure_slope(timer, "c", "gettimeofday")]}
            except ProgramFailed as error:
                raise Skipped(str(error)) from error

    yield Step("c hyperfine", [program], run)


def find_hyperfine(request: Request) -> str:
    refuse_on_shared_timer(request, Tree())
    return find_tool("hyperfine", may_install=request.options["install_tools"])


def measure_slope(timer: Timer, language: str, benchmark: str) -> Measurement:
    """hyperfine finishes one command before it starts the next, so several rounds keep drift out of the slope."""
    seconds_per_call = _pilot(timer)
    few, many = (round(seconds / seconds_per_call) for seconds in (SHORT_SECONDS, LONG_SECONDS))
    rounds = [timer([few, many], RUNS) for _round in range(ROUNDS)]
    slopes = [[(long.wall - short.wall) * 1e9 / (many - few)] for short, long in rounds]
    row = reference_row("hyperfine", language, benchmark, 1, slopes)
    user = max(sum(long.user - short.user for short, long in rounds), 0)
    system = max(sum(long.system - short.system for short, long in rounds), 0)
    if user + system:
        row["cpu_time"] = {
            "user_share": round(user / (user + system), 3),
            "system_share": round(system / (user + system), 3),
        }
    return {**row, "calls": {"few": few, "many": many}}


def time_calls(
    hyperfine: str, program: Sequence[str], folder: Path, seconds: float, counts: Sequence[int], runs: int
) -> list[Timing]:
    commands = [shlex.join([*program, str(count)]) for count in counts]
    with explained(folder), tempfile.TemporaryDirectory(dir=folder) as scratch:
        export = Path(scratch, "hyperfine.json")
        options = ["-N", "--style", "none", "--runs", str(runs), "--export-json", str(export)]
        run_program([hyperfine, *options, *commands], seconds=seconds, cwd=Path(scratch), env=PLAIN_ENVIRONMENT)
        try:
            results = json.loads(export.read_text(encoding="utf-8"))["results"]
            return [Timing(*(float(result[name]) for name in ("median", "user", "system"))) for result in results]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ProgramFailed(f"hyperfine's results cannot be read: {error!r}") from error


def _pilot(timer: Timer) -> float:
    for calls in _PILOT_CALLS:
        idle, busy = timer([0, calls], 2)
        # Well clear of the start-up's own scatter.
        if busy.wall - idle.wall > max(SHORT_SECONDS, idle.wall) / 2:
            return (busy.wall - idle.wall) / calls
    raise ProgramFailed(f"hyperfine saw no time pass in {_PILOT_CALLS[-1]:,} calls")


def _runs_cross_built(request: Request) -> bool:
    try:
        return bool(c_program(request))
    except FleetclockError:
        return False
