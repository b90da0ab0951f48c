"""What the benchmarks add to a host file."""

from __future__ import annotations

import sys
from typing import TypedDict

from .notes import ALWAYS, DETAIL, NEEDED, POSITIVE, one_of, such_as

if sys.version_info >= (3, 9):
    from typing import Annotated

LANGUAGES = ("c", "java")
# The call that stands for a host is the first of these that was measured.
HEADLINE_CALLS = (("c", "gettimeofday"), ("c", "clock_gettime_monotonic"), ("java", "current_time_millis"))


class Costs(TypedDict, total=False):
    """For one worker. min and p99 are of batch means, and are not latencies of single calls."""

    median: Annotated[float, NEEDED, POSITIVE]
    min: float
    p99: float
    ci_low: float
    ci_high: float


class Resolution(TypedDict, total=False):
    claimed_ns: float
    observed_ns: float
    period_ns: Annotated[float, "Of a coarse clock."]


class Cache(TypedDict, total=False):
    """Of a cached clock."""

    period_ns: float
    updater_cpu_share: float
    stale_median_ns: float
    stale_worst_ns: float
    checks: float
    backwards_within: float
    backwards_between: float
    outside_share: float


class Tail(TypedDict, total=False):
    """The slowest call of short batches. It also has p50_ns to p99_99_ns, max_ns and their causes."""

    slot_ns: float
    timeline_ns: list[int | None]
    tick_slots: list[int]


class Neighbours(TypedDict, total=False):
    count: int
    quiet_ns: float
    noisy_ns: float
    calls_per_second: Annotated[float, "Of the neighbours."]


class Measurement(TypedDict, total=False):
    """Identified within a host by clocksource, language, harness, benchmark, threads, workers and variant."""

    clocksource: Annotated[str, ALWAYS]
    language: Annotated[str, NEEDED, one_of(*LANGUAGES)]
    harness: Annotated[str, ALWAYS, one_of("native", "jmh", "hyperfine")]
    benchmark: Annotated[str, NEEDED]
    threads: Annotated[int, NEEDED, {"minimum": 1}, "The number of workers."]
    workers: Annotated[str, ALWAYS, one_of("threads", "processes")]
    variant: dict[str, object]
    path: Annotated[str | None, ALWAYS, one_of("vdso", "syscall", "user", None), "Null where it could not be proved."]
    calls_per_second: Annotated[float, ALWAYS, POSITIVE, "Of all workers together."]
    ns_per_call: Annotated[Costs, NEEDED]
    cpu_time: Annotated[dict[str, object], DETAIL, "user_share and system_share, from 0 to 1."]
    resolution: Annotated[Resolution, DETAIL]
    precision: Annotated[dict[str, object], DETAIL, "Of Instant.now(): samples, finer_than_ms and finer_than_us."]
    cache: Annotated[Cache, DETAIL]
    cheapest_for: Annotated[str, "The purpose and resolutions for which this is the clock to call."]
    span: Annotated[
        dict[str, object],
        DETAIL,
        "Of a span timer: load_ns, overhead_ns, short_load_ns, short_read_ns, "
        "and error_AGE_ns for fresh, 10ms, 100ms, 1s and 10s.",
    ]
    tail: Annotated[Tail, DETAIL]
    neighbours: Annotated[Neighbours, DETAIL]
    calls: Annotated[dict[str, object], DETAIL, "The two numbers of calls that hyperfine timed: few and many."]
    jvm_version: Annotated[str, "Of the JVM that the variant names."]
    weak: Annotated[list[str], such_as(["steal", "busy", "quota", "emulated", "clocksource-changed"])]


class Conditions(TypedDict, total=False):
    """While one program ran."""

    step: Annotated[str, NEEDED]
    seconds: Annotated[float, ALWAYS]
    weak: Annotated[list[str], ALWAYS]
    clocksource: str | None
    clocksource_after: str | None
    steal_share: float | None
    busy_share: float | None
    allowed_cpus: int
    quota_cpus: float | None


class CounterHealth(TypedDict, total=False):
    """The health of the CPU's counter, from the first run of the C program. The manual has its other fields."""

    verdict: Annotated[str, ALWAYS, one_of("sound", "inconclusive", "faulty")]
    faults: Annotated[list[str], ALWAYS, such_as(["offset", "backward-steps", "wrong-rate", "rate-varies"])]
    summary: Annotated[str, ALWAYS]
    drift_ppm: float
    kernel_ntp_ppm: float
    ntp_drift_ppm: float
    hpet_hz: float
    readers: Annotated[list[str], "Running programs that can read the counter themselves."]


def is_ours(row: Measurement) -> bool:
    """Whether our own harness measured the row, and not one that checks it."""
    return row.get("harness", "native") == "native"


def is_single(row: Measurement) -> bool:
    """Whether the row is of one thread on the default JVM: a call's plain cost."""
    return row["threads"] == 1 and row.get("workers", "threads") == "threads" and not row.get("variant")
