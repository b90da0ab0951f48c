"""Runs hyperfine and JMH, the two independent checks on our figures.

hyperfine times whole processes, at two numbers of calls so that start-up cancels out.
"""

from __future__ import annotations

import json
import math
import re
import shlex
from functools import partial
from pathlib import Path
from statistics import median, stdev
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence, cast

from ...module_utils.facts.bench_output import Output
from ...module_utils.facts.userland import UnknownUserland, build_of
from ...module_utils.kernel.sources import QUEUEING
from ...module_utils.kernel.sysfs import Sysfs
from ...module_utils.records.measurement import Costs, Measurement
from ...module_utils.system.process import ProgramFailed
from ...module_utils.system.tree import Tree
from ..shell.machine import ShellMachine
from ..shell.tools import find_tool
from .c_steps import compiled
from .jvms import jvm_flags
from .request import BenchRequest, BenchStep, Skipped
from .workbench import Workbench

# Student's t at 95%, two-sided, for 1, 2, 3 ... degrees of freedom. Beyond the table, its last value errs wide.
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447)

CALLS_SOURCE = "fleetclock-calls.c"
# The shorter run is long enough for a JVM to have compiled its loop.
SHORT_SECONDS, LONG_SECONDS = 0.1, 0.5
ROUNDS, RUNS = 5, 3
_PILOT_CALLS: list[int] = [10**power for power in range(4, 11)]

JMH_JAR = "fleetclock-jmh.jar"
JMH_BENCHMARKS = ("empty_loop", "current_time_millis", "nano_time", "instant_now", "new_date")
# JMH's figures are means, collections included. This much heap keeps their share near 1%.
_HEAP_MEGABYTES = 128
_SCALING_FORKS = 3


def refuse_on_shared_timer(request: BenchRequest, tree: Tree) -> None:
    source = Sysfs(tree.root, tree.machine).seen().current
    if source in QUEUEING and not request.options["max_workers"]:
        raise Skipped(
            f"it reads the clock without pause, which can stall a host on {source}; "
            "set timer_bench_max_workers to run it anyway"
        )


def reference_row(
    harness: str, language: str, benchmark: str, threads: int, rounds: Sequence[Sequence[float]]
) -> Measurement:
    """Makes a measurement from `rounds`: the costs, in ns per call, that each independent round saw."""
    # A slope is negative where the shorter run was held up.
    sound = [costs for costs in rounds if min(costs) > 0]
    if len(sound) < max(2, len(rounds) - 1):
        raise Skipped(f"the host was too noisy for {harness} to time {benchmark}; run again when it is quiet")
    medians = [median(costs) for costs in sound]
    costs = sorted(cost for costs in sound for cost in costs)
    middle = median(medians)
    margin = _T_95[min(len(medians) - 1, len(_T_95)) - 1] * stdev(medians) / math.sqrt(len(medians))
    figures = {
        "median": middle,
        "min": costs[0],
        "p99": costs[math.ceil(0.99 * len(costs)) - 1],
        "ci_low": max(costs[0], middle - margin),
        "ci_high": middle + margin,
    }
    return {
        "language": language,
        "harness": harness,
        "benchmark": benchmark,
        "threads": threads,
        "workers": "threads",
        "path": None,
        "calls_per_second": round(threads * 1e9 / middle, 1),
        "ns_per_call": cast(Costs, {name: round(value, 3) for name, value in figures.items()}),
    }


class Timing(NamedTuple):
    wall: float
    user: float
    system: float


# Times the program at each number of calls, that many runs each.
Timer = Callable[[Sequence[int], int], Sequence[Timing]]


def calls_program(architecture: str) -> str:
    return f"fleetclock-calls-{architecture}"


def plan_c_hyperfine(request: BenchRequest, machine: ShellMachine) -> Iterator[BenchStep]:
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


def find_hyperfine(request: BenchRequest, tree: Tree) -> str:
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


def jmh_schedule(thread_counts: Mapping[str, Sequence[int]]) -> dict[int, list[str]]:
    """The benchmarks for each number of threads. JMH is slow, so it repeats at most four of our harness's points."""
    counts = sorted({count for name in JMH_BENCHMARKS for count in thread_counts.get(name, ())})
    chosen = sorted({*counts[:2], counts[len(counts) // 2], counts[-1]})
    return {count: [name for name in JMH_BENCHMARKS if count in thread_counts.get(name, ())] for count in chosen}


def run_jmh(
    bench: Workbench,
    java: str,
    jar: Path,
    threads: int,
    benchmarks: Sequence[str],
    *,
    flags: Sequence[str],
    seconds: float,
) -> list[Measurement]:
    methods = "|".join(re.sub(r"_(\w)", lambda found: found[1].upper(), name) for name in benchmarks)
    # One option for each flag: JMH splits a lone one at its spaces, and drops its quotes.
    forks_flags = [f"-jvmArgs={flag}" for flag in jvm_flags(flags, heap_megabytes=_HEAP_MEGABYTES)]
    # JMH's lock file goes in its temporary folder, and it reaches its forks through the loopback address.
    command = [java, *jvm_flags(), "-Djava.io.tmpdir=.", "-jar", str(jar), rf"\.({methods})$"]
    command += ["-t", str(threads)]
    if threads > 1:
        command += ["-f", str(_SCALING_FORKS)]
    command += ["-foe", "true", *forks_flags, "-rf", "json", "-rff", "jmh.json"]
    return parse_jmh(bench.run(command, seconds=seconds, name="JMH", leaves="jmh.json"))


def parse_jmh(text: str) -> list[Measurement]:
    rows = []
    try:
        for result in json.loads(text):
            method = result["benchmark"].rpartition(".")[2]
            name = re.sub(r"[A-Z]", lambda found: f"_{found[0].lower()}", method)
            rows.append(reference_row("jmh", "java", name, result["threads"], result["primaryMetric"]["rawData"]))
    except (ValueError, LookupError, TypeError) as error:
        raise ProgramFailed(f"JMH's results cannot be read: {error}") from error
    return rows
