"""Which clock a program should call, for each purpose and resolution."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Iterable, Mapping, NamedTuple

from ...module_utils.kernel.sources import COUNTER_SOURCES
from .measurement import backward_steps

WALL, DURATION = "Wall time", "Durations"
# The coarsest step that serves each need. A kernel tick is 10 ms at most.
RESOLUTIONS = {"1 s": 1e9, "a few ms": 1e7, "1 µs": 1e3, "finer": 500.0}
# Observed steps run a little over their nominal length.
_STEP_SLACK = 1.05
# A clock must be cheaper by both of these to displace one that is listed before it.
_CHEAPER_SHARE, _CHEAPER_NS = 0.05, 1.0


class Clock(NamedTuple):
    purpose: str
    call: str
    # Taken where the row has no observed step.
    nominal_step_ns: float
    gives_up: str = ""
    # What must be added to a program before it can make the call.
    needs: str = ""


_TICK = "Advances only at kernel ticks."
_UPDATER = "a background thread"
_COUNTER = "Counts ticks, not time, and can jump after suspend or migration."
_CALIBRATION = "your own calibration"


def _native_call(interface: str, name: str, needs: str) -> dict[str, Clock]:
    return {
        f"{interface}_{clock.lower()}": Clock(purpose, f"CLOCK_{clock} through {name}", step, gives_up, needs)
        for clock, purpose, step, gives_up in (
            ("REALTIME", WALL, 1, ""),
            ("MONOTONIC", DURATION, 1, ""),
            ("REALTIME_COARSE", WALL, 4e6, _TICK),
            ("MONOTONIC_COARSE", DURATION, 4e6, _TICK),
        )
    }


# By benchmark name, with the plainest and finest first.
CLOCKS = {
    "clock_gettime_realtime": Clock(WALL, "CLOCK_REALTIME", 1),
    "gettimeofday": Clock(WALL, "gettimeofday()", 1e3),
    "clock_gettime_realtime_coarse": Clock(WALL, "CLOCK_REALTIME_COARSE", 4e6, _TICK),
    "time": Clock(WALL, "time()", 1e9, "Whole seconds, up to a tick late."),
    "clock_gettime_monotonic": Clock(DURATION, "CLOCK_MONOTONIC", 1),
    "clock_gettime_monotonic_raw": Clock(DURATION, "CLOCK_MONOTONIC_RAW", 1, "NTP never corrects its rate."),
    "clock_gettime_monotonic_coarse": Clock(DURATION, "CLOCK_MONOTONIC_COARSE", 4e6, _TICK),
    "rdtscp": Clock(DURATION, "rdtscp", 1, _COUNTER, _CALIBRATION),
    "lfence_rdtsc": Clock(DURATION, "lfence; rdtsc", 1, _COUNTER, _CALIBRATION),
    "cntvct": Clock(DURATION, "isb; mrs cntvct_el0", 40, _COUNTER, _CALIBRATION),
    "current_time_millis": Clock(WALL, "System.currentTimeMillis()", 1e6),
    "instant_now": Clock(WALL, "Instant.now()", 1e6, "Can allocate an object."),
    "nano_time": Clock(DURATION, "System.nanoTime()", 1),
    **_native_call("ffm", "the foreign function API", "Java 22 and native access"),
    **_native_call("jni", "JNI", "a native library"),
    "cached_sleep": Clock(WALL, "Cached, by a sleeping thread", 1e6, needs=_UPDATER),
    "cached_seconds": Clock(WALL, "Cached second and date", 1e9, needs=_UPDATER),
    "cached_spin": Clock(WALL, "Cached, by a spinning thread", 1e6, needs="a whole CPU for its updater"),
}


class Choice(NamedTuple):
    """Benchmark names: the cheapest clock, and the cheapest that needs nothing added. None where no clock serves."""

    purpose: str
    resolution: str
    cheapest: str | None
    plain: str | None


def choose(rows: Iterable[Mapping[str, Any]]) -> tuple[Choice, ...]:
    """`rows` are the single-thread measurements of one language, JVM and clocksource."""
    usable = {row["benchmark"]: row for row in rows if row["benchmark"] in CLOCKS and _is_sound(row)}
    choices = []
    for purpose in (WALL, DURATION):
        for resolution, limit in RESOLUTIONS.items():
            costs = {
                name: usable[name]["ns_per_call"]["median"]
                for name, clock in CLOCKS.items()
                if name in usable and clock.purpose == purpose and step_of(usable[name]) <= limit * _STEP_SLACK
            }
            plain = {name: cost for name, cost in costs.items() if not CLOCKS[name].needs}
            choices.append(Choice(purpose, resolution, _cheapest(costs), _cheapest(plain)))
    return tuple(choices)


def candidates(rows: Iterable[dict[str, Any]]) -> dict[tuple[str, str | None], list[dict[str, Any]]]:
    """The rows to choose among, by language and JVM. `rows` are those of one clocksource."""
    found: dict[tuple[str, str | None], list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        how = row["threads"], row.get("workers", "threads"), row.get("harness", "native")
        if how == (1, "threads", "native") and row["benchmark"] in CLOCKS:
            found[row["language"], (row.get("variant") or {}).get("jvm")].append(row)
    return found


def mark_cheapest(measurements: Iterable[dict[str, Any]]) -> None:
    """Writes the advice on the rows, which carry it to the CSV and InfluxDB. It is empty on those that lost."""
    for rows in candidates(measurements).values():
        choices = choose(rows)
        for row in rows:
            won = ", ".join(choice.resolution for choice in choices if choice.cheapest == row["benchmark"])
            row["cheapest_for"] = won and f"{CLOCKS[row['benchmark']].purpose}: {won}"


def step_of(row: Mapping[str, Any]) -> float:
    nominal = CLOCKS[row["benchmark"]].nominal_step_ns
    observed = float((row.get("resolution") or {}).get("observed_ns") or nominal)
    # However fast an updater spins, the scheduler can hold it up for milliseconds.
    return max(observed, nominal) if row["benchmark"].startswith("cached_") else observed


def _is_sound(row: Mapping[str, Any]) -> bool:
    # Only where the kernel itself trusts the counter may a program.
    is_counter = CLOCKS[row["benchmark"]].needs == _CALIBRATION
    return not backward_steps(row) and (not is_counter or row.get("clocksource") in COUNTER_SOURCES)


def _cheapest(costs: Mapping[str, float]) -> str | None:
    least = min(costs.values(), default=0)
    return next(
        (name for name, cost in costs.items() if cost - least <= max(_CHEAPER_SHARE * least, _CHEAPER_NS)), None
    )
