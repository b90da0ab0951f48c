"""The one catalogue of clocks: a row for each benchmark of the C and the Java program."""

from __future__ import annotations

from typing import NamedTuple

WALL, DURATION = "Wall time", "Durations"
CALIBRATION = "your own calibration"
_TICK = "Advances only at kernel ticks."
_UPDATER = "a background thread"
_COUNTER = "Counts ticks, not time, and can jump after suspend or migration."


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
