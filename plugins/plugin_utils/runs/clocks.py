"""The one catalogue of clocks, with a row for each benchmark, and which of them a program should call."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Mapping, NamedTuple

from ...module_utils.kernel.sources import COUNTER_SOURCES
from ...module_utils.records.measurement import Measurement
from .measurement import backward_steps, jvm_of

WALL, DURATION = "Wall time", "Durations"
CALIBRATION = "your own calibration"
_TICK = "Advances only at kernel ticks."
_UPDATER = "a background thread"
_COUNTER = "Counts ticks, not time, and can jump after suspend or migration."
# The coarsest step that serves each need. A kernel tick is 10 ms at most.
RESOLUTIONS = {"1 s": 1e9, "a few ms": 1e7, "1 µs": 1e3, "finer": 500.0}
# Observed steps run a little over their nominal length.
_STEP_SLACK = 1.05
# A clock must be cheaper by both of these to displace one that is listed before it.
_CHEAPER_SHARE, _CHEAPER_NS = 0.05, 1.0


class Use(NamedTuple):
    """What the report says of a clock that it may recommend."""

    purpose: str
    call: str
    # Taken where the measurement has no observed step.
    nominal_step_ns: float
    gives_up: str = ""
    # What must be added to a program before it can make the call.
    needs: str = ""


class Clock(NamedTuple):
    name: str
    # Its cost moves with the kernel's clocksource, so the regression check judges it with the others that do.
    reads_source: bool
    use: Use | None = None


def _through(interface: str, name: str, needs: str) -> list[Clock]:
    """Lists the four clocks that Java reaches through one native interface."""
    clocks = []
    for suffix, step, gives_up in (("", 1, ""), ("_COARSE", 4e6, _TICK)):
        for clock, purpose in ((f"REALTIME{suffix}", WALL), (f"MONOTONIC{suffix}", DURATION)):
            use = Use(purpose, f"CLOCK_{clock} through {name}", step, gives_up, needs)
            clocks.append(Clock(f"{interface}_{clock.lower()}", reads_source=not suffix, use=use))
    return clocks


# Of two that cost the same, the earlier is recommended, so the plainest and finest come first.
CLOCKS = (
    Clock("clock_gettime_realtime", True, Use(WALL, "CLOCK_REALTIME", 1)),
    Clock("gettimeofday", True, Use(WALL, "gettimeofday()", 1e3)),
    Clock("clock_gettime_realtime_coarse", False, Use(WALL, "CLOCK_REALTIME_COARSE", 4e6, _TICK)),
    Clock("time", False, Use(WALL, "time()", 1e9, "Whole seconds, up to a tick late.")),
    Clock("clock_gettime_monotonic", True, Use(DURATION, "CLOCK_MONOTONIC", 1)),
    Clock("clock_gettime_monotonic_raw", True, Use(DURATION, "CLOCK_MONOTONIC_RAW", 1, "NTP never corrects its rate.")),
    Clock("clock_gettime_monotonic_coarse", False, Use(DURATION, "CLOCK_MONOTONIC_COARSE", 4e6, _TICK)),
    Clock("clock_gettime_boottime", True),
    Clock("clock_gettime_tai", True),
    Clock("clock_gettime_process_cputime", False),
    Clock("clock_gettime_thread_cputime", False),
    Clock("syscall_gettimeofday", True),
    Clock("syscall_clock_gettime", True),
    Clock("rdtsc", False),
    Clock("rdtscp", False, Use(DURATION, "rdtscp", 1, _COUNTER, CALIBRATION)),
    Clock("lfence_rdtsc", False, Use(DURATION, "lfence; rdtsc", 1, _COUNTER, CALIBRATION)),
    Clock("cntvct", False, Use(DURATION, "isb; mrs cntvct_el0", 40, _COUNTER, CALIBRATION)),
    Clock("span_naive", True),
    Clock("span_realtime_only", True),
    Clock("span_tsc_frequency", True),
    Clock("span_tsc_period", True),
    Clock("span_vvar", False),
    Clock("span_vvar_cached", False),
    Clock("span_tsc_cached", False),
    Clock("span_tsc_cached_unordered", False),
    Clock("current_time_millis", True, Use(WALL, "System.currentTimeMillis()", 1e6)),
    Clock("instant_now", True, Use(WALL, "Instant.now()", 1e6, "Can allocate an object.")),
    Clock("new_date", True),
    Clock("nano_time", True, Use(DURATION, "System.nanoTime()", 1)),
    *_through("ffm", "the foreign function API", "Java 22 and native access"),
    *_through("jni", "JNI", "a native library"),
    Clock("cached_sleep", False, Use(WALL, "Cached, by a sleeping thread", 1e6, needs=_UPDATER)),
    Clock("cached_seconds", False, Use(WALL, "Cached second and date", 1e9, needs=_UPDATER)),
    Clock("cached_spin", False, Use(WALL, "Cached, by a spinning thread", 1e6, needs="a whole CPU for its updater")),
    Clock("empty_loop", False),
    Clock("ffm_empty", False),
    Clock("jni_empty", False),
)

ADVISED = {clock.name: clock.use for clock in CLOCKS if clock.use}
READ_THE_SOURCE = frozenset(clock.name for clock in CLOCKS if clock.reads_source)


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
