"""Runs the C benchmark on a host, and adds what chrony and the kernel's log know of the counter."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import Iterator, NamedTuple

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.bench_output import Output, parse_output
from ...module_utils.facts.userland import UnknownUserland, build_of
from ...module_utils.kernel import log
from ...module_utils.kernel.counter_readers import running_readers
from ...module_utils.kernel.ntp import time_sync
from ...module_utils.kernel.sysfs import Sysfs
from ...module_utils.records.audit import TimeSync
from ...module_utils.records.measurement import CounterHealth
from ...module_utils.system.tree import Tree
from ..shell.machine import ShellMachine
from .request import BenchRequest, BenchStep
from .workbench import Workbench

SOURCES = "fleetclock-bench-sources.tar"
COMPILER_FLAGS = ("-std=gnu11", "-O2", "-pthread", "-Iinclude")
_COMPILE_SECONDS = 600

_HPET = re.compile(r"hpet0: \d+ comparators, \d+-bit (\d+\.\d+) MHz counter")
_NO_HPET_LINE = "the kernel's log is closed to this user, or no longer holds the line from boot"


def program_name(build: str) -> str:
    return f"fleetclock-bench-{build}"


class CProgram(NamedTuple):
    """The C program for one host: a build of it, or its sources."""

    request: BenchRequest
    shipped: str

    def path_on(self, bench: Workbench) -> Path:
        if self.shipped != SOURCES:
            return bench.path(self.shipped)
        # The same arguments as the controller's compiler gets, with the shell to find the files.
        recipe = f'tar xf "$2" && "$1" {shlex.join(COMPILER_FLAGS)} src/*.c -lm -o built'
        return compiled(self.request, bench, SOURCES, "fleetclock-bench-host", recipe)


def c_program(request: BenchRequest, machine: ShellMachine) -> CProgram:
    if request.options["build"] == "host":
        return CProgram(request, SOURCES)
    try:
        return CProgram(request, request.require(program_name(build_of(Tree("/", machine)))))
    except UnknownUserland as error:
        raise FleetclockError(f"{error} Set timer_bench_build: host.") from error


def plan_c(request: BenchRequest, machine: ShellMachine) -> Iterator[BenchStep]:
    program = c_program(request, machine)

    def run(bench: Workbench) -> Output:
        command: list[str | Path] = [program.path_on(bench), *request.flags]
        output = bench.run(command, seconds=request.program_seconds, name="the C benchmark")
        return with_counter_context(parse_output("the C benchmark", output), bench.tree)

    yield BenchStep("c", [program.shipped], run)


def compiled(request: BenchRequest, bench: Workbench, source: str, name: str, recipe: str) -> Path:
    """Builds a program with the host's cc, once for each source. `recipe` makes `built` with $1 from $2."""
    program = f"{name}-{request.programs[source]['sha256'][:16]}"
    if not bench.work_dir.digest_of(program):
        compiler = bench.tree.machine.which("cc")
        if not compiler:
            raise FleetclockError("timer_bench_build is host, but there is no cc on PATH. Install a C compiler there.")
        script = f"{recipe} && rm -f ../{name}-* && mv built ../{program}"
        command = ["sh", "-c", script, "sh", compiler, str(bench.path(source))]
        # On a bench of its own, since what goes on meanwhile has no bearing on the figures.
        Workbench(bench.work_dir).run(command, seconds=_COMPILE_SECONDS, name="cc", leaves=".")
    return bench.path(program)


def with_counter_context(sections: Output, tree: Tree) -> Output:
    counter = sections.get("counter")
    if counter:
        counter.update(ntp_figures(counter, time_sync(tree, None)))
        if readers := running_readers(tree):
            counter["readers"] = readers
        hpet_hz = hpet_frequency(tree)
        if hpet_hz:
            counter["hpet_hz"] = hpet_hz
        elif "hpet" in Sysfs(tree.root, tree.machine).seen().offered:
            sections["skipped"].append({"what": "HPET frequency", "reason": _NO_HPET_LINE})
    return sections


def ntp_figures(counter: CounterHealth, sync: TimeSync) -> CounterHealth:
    """The counter's drift against NTP, from the rate of the kernel's clock, which timed the counter.

    chrony's figure for that rate comes before the kernel's, which includes any slewing.
    """
    rate = counter.get("kernel_ntp_ppm")
    if sync.get("synchronised"):
        rate = sync.get("frequency_ppm", rate)
    if rate is None:
        return {}
    figures: CounterHealth = {"kernel_ntp_ppm": rate}
    if "drift_ppm" in counter:
        ratio = (1 + counter["drift_ppm"] / 1e6) * (1 + rate / 1e6)
        figures["ntp_drift_ppm"] = round((ratio - 1) * 1e6, 3)
    return figures


def hpet_frequency(tree: Tree) -> float | None:
    """Reads the HPET's frequency from the log, because opening /dev/hpet claims one of its timers."""
    for line in log.messages(tree) or []:
        found = _HPET.match(line)
        if found:
            return float(round(float(found[1]) * 1e6))
    return None
