"""Which clock a program should call, for each purpose and resolution."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Mapping, NamedTuple

from ...module_utils.kernel.sources import COUNTER_SOURCES
from ...module_utils.records.measurement import Measurement
from .clocks import ADVISED, CALIBRATION, DURATION, WALL
from .measurement import backward_steps, jvm_of

# The coarsest step that serves each need. A kernel tick is 10 ms at most.
RESOLUTIONS = {"1 s": 1e9, "a few ms": 1e7, "1 µs": 1e3, "finer": 500.0}
# Observed steps run a little over their nominal length.
_STEP_SLACK = 1.05
# A clock must be cheaper by both of these to displace one that is listed before it.
_CHEAPER_SHARE, _CHEAPER_NS = 0.05, 1.0


class ClockChoice(NamedTuple):
    """Benchmark names: the cheapest clock, and the cheapest that needs nothing added. None where no clock serves."""

    purpose: str
    resolution: str
    cheapest: str | None
    plain: str | None


def choose(rows: Iterable[Measurement]) -> tuple[ClockChoice, ...]:
    """Picks a clock for each need, from the single-thread measurements of one language, JVM and clocksource."""
    usable = {row["benchmark"]: row for row in rows if row["benchmark"] in ADVISED and _is_sound(row)}
    choices = []
    for purpose in (WALL, DURATION):
        for resolution, limit in RESOLUTIONS.items():
            costs = {
                name: usable[name]["ns_per_call"]["median"]
                for name, clock in ADVISED.items()
                if name in usable and clock.purpose == purpose and step_of(usable[name]) <= limit * _STEP_SLACK
            }
            plain = {name: cost for name, cost in costs.items() if not ADVISED[name].needs}
            choices.append(ClockChoice(purpose, resolution, _cheapest(costs), _cheapest(plain)))
    return tuple(choices)


def candidates(rows: Iterable[Measurement]) -> dict[tuple[str, str | None], list[Measurement]]:
    """The rows to choose among, by language and JVM. `rows` are those of one clocksource."""
    found: dict[tuple[str, str | None], list[Measurement]] = defaultdict(list)
    for row in rows:
        how = row["threads"], row.get("workers", "threads"), row.get("harness", "native")
        if how == (1, "threads", "native") and row["benchmark"] in ADVISED:
            found[row["language"], jvm_of(row)].append(row)
    return found


def mark_cheapest(measurements: Iterable[Measurement]) -> None:
    """Writes the advice on the rows, which carry it to the CSV and InfluxDB. It is empty on those that lost."""
    for rows in candidates(measurements).values():
        choices = choose(rows)
        for row in rows:
            won = ", ".join(choice.resolution for choice in choices if choice.cheapest == row["benchmark"])
            row["cheapest_for"] = ""
            if won:
                row["cheapest_for"] = f"{ADVISED[row['benchmark']].purpose}: {won}"


def step_of(row: Measurement) -> float:
    nominal = ADVISED[row["benchmark"]].nominal_step_ns
    observed = float((row.get("resolution") or {}).get("observed_ns") or nominal)
    if row["benchmark"].startswith("cached_"):
        # However fast an updater spins, the scheduler can hold it up for milliseconds.
        return max(observed, nominal)
    return observed


def _is_sound(row: Measurement) -> bool:
    # Only where the kernel itself trusts the counter may a program.
    is_counter = ADVISED[row["benchmark"]].needs == CALIBRATION
    return not backward_steps(row) and (not is_counter or row.get("clocksource") in COUNTER_SOURCES)


def _cheapest(costs: Mapping[str, float]) -> str | None:
    least = min(costs.values(), default=0)
    for name, cost in costs.items():
        if cost - least <= max(_CHEAPER_SHARE * least, _CHEAPER_NS):
            return name
    return None
