"""One host's benchmark: plan the steps, send the programs that it lacks, run each step, and keep whatever succeeded."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Iterator, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.host import gather_host_facts
from ...module_utils.records.host_file import Answer, Sections
from ...module_utils.records.measurement import Conditions
from ...module_utils.system.process import ProgramStopped
from ..runs.host_file import merge_sections
from ..shell.library import FACTS, TIME_AND_LOG
from ..shell.machine import ShellMachine
from ..shell.protocol import NoShell, Send
from ..shell.tools import ToolMissing
from . import work_dir
from .c_steps import plan_c
from .java_steps import plan_java
from .references import plan_c_hyperfine
from .request import BenchOptions, BenchRequest, BenchStep, Skipped
from .workbench import GLANCE, Workbench, conditions_during, is_busy, weaknesses

# The language that asks for it, its name in `skipped`, and what plans its steps.
PLANNERS = (("c", "c", plan_c), ("c", "c hyperfine", plan_c_hyperfine), ("java", "java", plan_java))
_SPARED = "the host is busy, so it got one. To load it all the same, set timer_bench_max_workers"


def measure_host(request: BenchRequest, send: Send, *, spares_busy: bool = False) -> Answer:
    """Returns the host file's sections, and `errors`. With `spares_busy`, a busy host gets one worker by default."""
    machine = ShellMachine(send)
    looks_at_load = spares_busy and not request.options["max_workers"]
    machine.fetch_ahead(_script_ahead(request.options, looks_at_load=looks_at_load))
    outcome: Answer = {"host": gather_host_facts("/", machine), "skipped": [], "errors": []}
    if looks_at_load and (outcome["host"].get("cpus") or 0) > 1 and is_busy(machine):
        request = replace(request, is_spared=True)
        outcome["skipped"].append({"what": "several workers", "reason": _SPARED})
    _measure(request, machine, outcome)
    if isinstance(machine.failure, NoShell):
        raise machine.failure
    if machine.failure:
        outcome["errors"].append(str(machine.failure))
    return outcome


def _measure(request: BenchRequest, machine: ShellMachine, outcome: Answer) -> None:
    steps: list[BenchStep] = []
    for language, what, planner in PLANNERS:
        if language in request.options["languages"]:
            with _recorded(what, machine, outcome):
                steps.extend(planner(request, machine))
    if not steps:
        return
    with _recorded("work folder", machine, outcome):
        folder = work_dir.prepared(request.options["work_dir"], machine, request.options["lock_seconds"])
        request.ship([name for step in steps for name in step.programs], folder)
        for step in steps:
            with _recorded(step.what, machine, outcome):
                merge_sections(outcome, _run(step, Workbench(folder), emulated=outcome["host"]["emulated"]))


def _script_ahead(options: BenchOptions, *, looks_at_load: bool) -> str:
    if not options["languages"]:
        return FACTS
    parts = [FACTS, TIME_AND_LOG, work_dir.script_ahead(options["work_dir"])]
    if looks_at_load:
        parts.append(GLANCE)
    return "\n".join(parts)


def _run(step: BenchStep, bench: Workbench, *, emulated: bool) -> Sections:
    sections = step.run(bench)
    conditions: Conditions = {"step": step.what, **sections.get("conditions", {}), **conditions_during(bench.intervals)}
    conditions["weak"] = weaknesses(conditions, emulated=emulated)
    for measurement in sections.get("measurements", []):
        measurement["clocksource"] = conditions["clocksource"] or "unknown"
        weak = sorted({*measurement.get("weak", []), *conditions["weak"]})
        if weak:
            measurement["weak"] = weak
    # A program may print sections that no type names yet.
    return cast(Sections, {**sections, "conditions": [conditions]})


@contextlib.contextmanager
def _recorded(what: str, machine: ShellMachine, outcome: Answer) -> Iterator[None]:
    """Notes why a step failed or was skipped. Once a round trip has failed, that is the only cause to be told."""
    try:
        yield
    except FleetclockError as error:
        if machine.failure:
            return
        if isinstance(error, (Skipped, ToolMissing)):
            outcome["skipped"].append({"what": what, "reason": str(error)})
        elif isinstance(error, ProgramStopped):
            outcome["errors"].append(
                f"{error}. Check the host's load and its kernel log; timer_bench_timeout is the limit."
            )
        else:
            outcome["errors"].append(str(error))
