"""JVMs side by side, the checks by JMH and hyperfine, and the clocks that cost less than the standard ones."""

from __future__ import annotations

from typing import Sequence

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit.influxql import HOSTS, IN_USE, where
from ..kit.page import page
from ..kit.panels import ANY, HOST, SEEN, WEAK, Column, Panel, cost, listing

_ONE_THREAD = "\"threads\" = '1' AND \"workers\" = 'threads'"
_OURS = "\"harness\" = 'native'"
_LANGUAGE = Column("language", "Language")
_JVM = Column("jvm", "JVM, if not the default")
_CALL = Column("benchmark", "Call")
_THREADS = Column("threads", "Threads")
_STEP = Column("resolution_observed_ns", "Step", "ns")
_STANDARD = '"benchmark" =~ /^(gettimeofday|current_time_millis|nano_time|instant_now|new_date)$/'
_CACHED = '"benchmark" =~ /^cached_/'


def dashboard() -> Dashboard:
    return page(
        "Java and cheaper clocks",
        "Each host's latest figures for the questions that a Java team asks. Most of them need the full profile.",
        [[_advice()], [_harnesses()], [_native_calls(), _precision()], [_caches()], [_cache_readers()]],
        days=90,
    )


def _advice() -> Panel:
    tags = '"host", "language", "jvm", "benchmark"'
    return listing(
        "Which clock should I call?",
        "The cheapest clock for each purpose and resolution, as of each host's latest run that measured it.",
        f"""SELECT "cheapest_for", "ns", "step" FROM (
                SELECT last("cheapest_for") AS "cheapest_for", "median_ns" AS "ns", "{_STEP.name}" AS "step"
                FROM "timer_call" {where(HOSTS, IN_USE)} GROUP BY {tags}
            ) WHERE "cheapest_for" != '' GROUP BY {tags}""",
        [HOST, _LANGUAGE, _JVM, Column("cheapest_for", "Cheapest for"), _CALL, cost(), Column("step", "Step", "ns")],
    )


def _harnesses() -> Panel:
    return _latest(
        "JVMs, JMH and hyperfine",
        "The same calls on each JVM and by each harness. JMH and hyperfine should be within 10% of native, our own.",
        [_LANGUAGE, _CALL, _THREADS, _JVM, Column("harness", "Harness")],
        [cost("median_ns"), Column("cpu_time_system_share", "System time", "percentunit"), WEAK],
        _STANDARD,
        "\"workers\" = 'threads'",
    ).height(14)


def _native_calls() -> Panel:
    return _latest(
        "JNI and the foreign function API",
        "The kernel's clocks called from Java, and the cost of a native call that does nothing.",
        [_JVM, _CALL],
        [cost("median_ns"), _STEP],
        '"benchmark" =~ /^(jni|ffm)_/',
        _ONE_THREAD,
    )


def _precision() -> Panel:
    return _latest(
        "Precision of Instant.now()",
        "How many samples held digits below the millisecond, and below the microsecond.",
        [_JVM],
        [
            Column("precision_samples", "Samples"),
            Column("precision_finer_than_ms", "Finer than 1 ms"),
            Column("precision_finer_than_us", "Finer than 1 µs"),
        ],
        "\"benchmark\" = 'instant_now'",
    )


def _caches() -> Panel:
    return _latest(
        "Cached clocks",
        "What each background updater costs, and how wrong its readings were. Time should never run backwards.",
        [_LANGUAGE, _JVM, _CALL],
        [
            Column("cache_stale_median_ns", "Stale", "ns"),
            Column("cache_stale_worst_ns", "At worst", "ns"),
            Column("cache_updater_cpu_share", "Updater's CPU", "percentunit"),
            Column("cache_outside_share", "Outside two real readings", "percentunit"),
            Column("cache_backwards_within", "Backwards in a thread", steps=ANY),
            Column("cache_backwards_between", "Between threads", steps=ANY),
        ],
        _CACHED,
    )


def _cache_readers() -> Panel:
    return _latest(
        "Reading a cached clock",
        "What each reader pays as readers are added.",
        [_LANGUAGE, _JVM, _CALL, _THREADS],
        [cost("median_ns"), WEAK],
        _CACHED,
        _OURS,
    )


def _latest(title: str, description: str, tags: Sequence[Column], fields: Sequence[Column], *conditions: str) -> Panel:
    """A row for each host and value of the tags, from the newest point that has the first field."""
    first, *others = (f'"{column.name}"' for column in fields)
    groups = ", ".join(f'"{column.name}"' for column in (HOST, *tags))
    query = f"""SELECT last({first}) AS {first}, {", ".join(others)} FROM "timer_call"
        {where(HOSTS, IN_USE, *conditions)} GROUP BY {groups}"""
    return listing(title, description, query, [HOST, *tags, *fields, SEEN])
