"""One host's benchmark: plan the steps, ask for missing programs, run each step, and keep whatever succeeded."""

from __future__ import annotations

import base64
import contextlib
import time
from typing import Callable, Iterator, Mapping, cast

from ..errors import FleetclockError
from ..facts.host import gather_host_facts
from ..records.host_file import Answer, Sections
from ..records.measurement import Conditions
from ..records.sections import merge_sections
from ..system.process import ProgramStopped
from ..system.tools import ToolMissing
from ..system.tree import Tree
from .c_steps import plan_c
from .conditions import Watch, weaknesses
from .hyperfine import plan_c_hyperfine
from .java_steps import plan_java
from .request import Request, Skipped, Step
from .work_dir import WorkDir

# The language that asks for it, its name in `skipped`, and what plans its steps.
PLANNERS: tuple[tuple[str, str, Callable[[Request], Iterator[Step]]], ...] = (
    ("c", "c", plan_c),
    ("c", "c hyperfine", plan_c_hyperfine),
    ("java", "java", plan_java),
)


def measure_host(request: Request, payloads: Mapping[str, str]) -> Answer:
    """Returns host file sections and `errors`, or only `missing`: the programs to send as base64 payloads."""
    outcome: Answer = {"host": gather_host_facts(), "skipped": [], "errors": []}
    steps = _plan(request, outcome)
    if not steps:
        return outcome
    with _recorded("work folder", outcome):
        work_dir = WorkDir(request.options["work_dir"])
        work_dir.prepare()
        outcome["lock_path"] = str(work_dir.path)
        with work_dir.locked(request.options["lock_seconds"]):
            for program, payload in payloads.items():
                work_dir.store(program, base64.b64decode(payload))
            needed = sorted({program for step in steps for program in step.programs})
            missing = [name for name in needed if not work_dir.holds(name, request.programs[name]["sha256"])]
            if missing:
                return {"missing": missing}
            for step in steps:
                with _recorded(step.what, outcome):
                    merge_sections(outcome, _run(step, work_dir, emulated=outcome["host"]["emulated"]))
    return outcome


def _plan(request: Request, outcome: Answer) -> list[Step]:
    steps: list[Step] = []
    for language, what, planner in PLANNERS:
        if language in request.options["languages"]:
            with _recorded(what, outcome):
                steps.extend(planner(request))
    return steps


def _run(step: Step, work_dir: WorkDir, *, emulated: bool) -> Sections:
    watch, started = Watch(Tree()), time.monotonic()
    sections = step.run({name: work_dir.programs / name for name in step.programs})
    seconds = round(time.monotonic() - started, 3)
    conditions: Conditions = {
        "step": step.what,
        "seconds": seconds,
        **sections.get("conditions", {}),
        **watch.conditions(),
    }
    conditions["weak"] = weaknesses(conditions, emulated=emulated)
    for measurement in sections.get("measurements", []):
        measurement["clocksource"] = watch.clocksource or "unknown"
        weak = sorted({*measurement.get("weak", []), *conditions["weak"]})
        if weak:
            measurement["weak"] = weak
    # A program may print sections that no type names yet.
    return cast(Sections, {**sections, "conditions": [conditions]})


@contextlib.contextmanager
def _recorded(what: str, outcome: Answer) -> Iterator[None]:
    try:
        yield
    except (Skipped, ToolMissing) as reason:
        outcome["skipped"].append({"what": what, "reason": str(reason)})
    except ProgramStopped as error:
        outcome["errors"].append(
            f"{error}. Check the host's load and its kernel log; timer_bench_timeout is the limit."
        )
    except FleetclockError as error:
        outcome["errors"].append(str(error))
