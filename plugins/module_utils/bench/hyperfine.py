"""Timing whole processes with hyperfine, at two numbers of calls so that start-up cancels out."""

from __future__ import annotations

import json
import shlex
from functools import partial
from typing import Callable, Iterator, NamedTuple, Sequence

from ..facts.bench_output import Output
from ..facts.userland import UnknownUserland, build_of
from ..records.measurement import Measurement
from ..shell.machine import ShellMachine
from ..system.process import ProgramFailed
from ..system.tools import find_tool
from ..system.tree import Tree
from .c_steps import compiled
from .references import reference_row, refuse_on_shared_timer
from .request import BenchStep, Request, Skipped
from .workbench import Workbench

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


def plan_c_hyperfine(request: Request, machine: ShellMachine) -> Iterator[BenchStep]:
    if request.options["profile"] != "full":
        return
    tree = Tree("/", machine)
    on_host = request.options["build"] == "host"
    try:
        program = CALLS_SOURCE if on_host else calls_program(build_of(tree))
    except UnknownUserland as error:
        raise Skipped(str(error)) from error
    request.require(program)
    hyperfine = find_hyperfine(request, tree)

    def run(bench: Workbench) -> Output:
        try:
            calls = bench.path(program)
            if on_host:
                calls = compiled(request, bench, program, "fleetclock-calls-host", '"$1" -O2 "$2" -o built')
            timer = partial(time_calls, hyperfine, [str(calls)], bench, request.program_seconds)
            return {"measurements": [measure_slope(timer, "c", "gettimeofday")]}
        except ProgramFailed as error:
            raise Skipped(str(error)) from error

    yield BenchStep("c hyperfine", [program], run)


def find_hyperfine(request: Request, tree: Tree) -> str:
    refuse_on_shared_timer(request, tree)
    return find_tool("hyperfine", may_install=request.options["install_tools"], machine=tree.machine)


def measure_slope(timer: Timer, language: str, benchmark: str) -> Measurement:
    """Measures a call's cost from two run lengths. Several rounds keep drift between them out of the slope."""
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
    hyperfine: str, program: Sequence[str], bench: Workbench, seconds: float, counts: Sequence[int], runs: int
) -> list[Timing]:
    commands = [shlex.join([*program, str(count)]) for count in counts]
    options = ["-N", "--style", "none", "--runs", str(runs), "--export-json", "hyperfine.json"]
    exported = bench.run([hyperfine, *options, *commands], seconds=seconds, leaves="hyperfine.json")
    try:
        results = json.loads(exported)["results"]
        return [Timing(float(one["median"]), float(one["user"]), float(one["system"])) for one in results]
    except (ValueError, LookupError, TypeError) as error:
        raise ProgramFailed(f"hyperfine's results cannot be read: {error!r}") from error


def _pilot(timer: Timer) -> float:
    for calls in _PILOT_CALLS:
        idle, busy = timer([0, calls], 2)
        # Well clear of the start-up's own scatter.
        if busy.wall - idle.wall > max(SHORT_SECONDS, idle.wall) / 2:
            return (busy.wall - idle.wall) / calls
    raise ProgramFailed(f"hyperfine saw no time pass in {_PILOT_CALLS[-1]:,} calls")
