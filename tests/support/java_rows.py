"""Measurements as the full profile makes them, for the tests of what reads them."""

from tests.support import synthetic

CACHE = {
    "period_ns": 1e6,
    "updater_cpu_share": 0.02,
    "stale_median_ns": 5.5e5,
    "stale_worst_ns": 3e6,
    "checks": 5_000_000,
    "backwards_within": 0,
    "backwards_between": 0,
    "outside_share": 0.55,
}
OTHER_JVM = {"variant": {"jvm": "Eclipse Adoptium 25"}, "jvm_version": "25.0.3"}


def row(benchmark, ns, step=None, *, margin=0.01, **fields):
    return {
        "clocksource": "tsc",
        "language": "java",
        "harness": "native",
        "benchmark": benchmark,
        "threads": 1,
        "workers": "threads",
        "path": None,
        "calls_per_second": 1e9 / ns,
        "ns_per_call": {"median": float(ns), "ci_low": ns * (1 - margin), "ci_high": ns * (1 + margin)},
        **({"resolution": {"observed_ns": float(step)}} if step else {}),
        **fields,
    }


def full_profile_rows():
    return [
        row("gettimeofday", 29, 1e3, language="c", path="vdso"),
        row("gettimeofday", 30, language="c", harness="hyperfine", cpu_time={"user_share": 0.9, "system_share": 0.1}),
        row("current_time_millis", 30, 1e6),
        row("current_time_millis", 33, harness="jmh"),
        row("current_time_millis", 31, harness="hyperfine"),
        row("current_time_millis", 28, 1e6, **OTHER_JVM),
        row("nano_time", 29, 20),
        row("instant_now", 42, 30, precision={"samples": 1000, "finer_than_ms": 1000, "finer_than_us": 998}),
        row("jni_empty", 9),
        row("jni_monotonic_coarse", 13, 4e6),
        row("ffm_monotonic_coarse", 7, 4e6, **OTHER_JVM),
        row("cached_sleep", 0.6, 1e6, cache=CACHE),
        row("cached_sleep", 0.8, threads=2),
    ]


def record_with(rows, name="db1", run=None):
    record = synthetic.host_file(synthetic.Host(name), run or synthetic.run_record(0, profile="full"))
    return {**record, "measurements": rows}
