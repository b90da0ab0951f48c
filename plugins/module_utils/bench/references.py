"""What JMH and hyperfine, the two independent checks on our figures, have in common."""

from __future__ import annotations

import math
from statistics import median, stdev
from typing import Sequence, cast

from ..kernel.sources import QUEUEING
from ..kernel.sysfs import Sysfs
from ..records.measurement import Costs, Measurement
from ..system.tree import Tree
from .request import Request, Skipped

# Student's t at 95%, two-sided, for 1, 2, 3 ... degrees of freedom. Beyond the table, its last value errs wide.
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447)


def refuse_on_shared_timer(request: Request, tree: Tree) -> None:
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
