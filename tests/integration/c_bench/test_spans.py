"""Spans, tails and noisy neighbours in the shipped build."""

import os
import time

import pytest

from tests.integration.c_bench.test_other_hosts import CLOCKSOURCE
from tests.integration.c_bench.test_span_header import COUNTER, IN_TIME_NAMESPACE
from tests.support.c_programs import measure, solo_rows
from tests.support.span_rows import ON_THE_COUNTER, SPANS

CPUS = sorted(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def studied(bench):
    return measure(bench, "--only", ",".join(["gettimeofday", *SPANS]), profile="default")


def skipped(results):
    return {skip["what"]: skip["reason"] for skip in results["skipped"]}


def test_every_timer_validates_here_and_the_fast_ones_stay_out_of_the_kernel(studied):
    paths = {name: row["path"] for name, row in solo_rows(studied).items() if name in SPANS}
    assert paths == {name: "user" if "vvar" in name or "cached" in name else "vdso" for name in SPANS}


@pytest.mark.parametrize("name", SPANS)
def test_a_timer_tells_the_time_and_times_its_load(studied, name):
    span = solo_rows(studied)[name]["span"]
    assert 500 < span["load_ns"] < 2000
    assert span["short_load_ns"] == pytest.approx(span["load_ns"] / 10, rel=0.1)
    assert abs(span["error_fresh_ns"]) < 10_000
    # Room for NTP's fastest slew.
    assert abs(span["error_1s_ns"]) < 1_000_000
    assert "error_10s_ns" not in span
    if not name.endswith("unordered"):
        assert span["short_read_ns"] > 0.9 * span["short_load_ns"]
        assert span["overhead_ns"] > 0


def test_tails_are_ordered_and_cover_ticks(studied):
    for row in solo_rows(studied).values():
        tail = row["tail"]
        ranks = [value for name, value in tail.items() if name[0] == "p" and name[1].isdigit()]
        assert ranks == sorted(ranks)
        assert ranks[-1] <= tail["max_ns"]
        assert tail["p50_ns"] == pytest.approx(row["ns_per_call"]["median"], rel=0.6)
        assert ("p99_99_ns" in tail) == (tail["batches"] > 10_000)
        assert 0 < tail["ticks"] <= tail["page_updates"] + tail["tick_interrupts"]
        assert len(tail["timeline_ns"]) == 48
        # The timeline is kept in single precision.
        assert max(filter(None, tail["timeline_ns"])) <= tail["max_ns"] * (1 + 1e-6) + 1
        assert ("instructions" in tail) != ("instructions and cache misses" in skipped(studied))
    conditions = studied["tails"]
    assert (conditions["pinned"], conditions["hz"]) == (True, round(1 / time.clock_getres(6)))


def test_tails_take_an_isolated_cpu_and_record_it(bench, fake_host, write_tree):
    cpu = "sys/devices/system/cpu"
    files = {f"{cpu}/isolated": f"{CPUS[0]},9000-9001", f"{cpu}/nohz_full": f"0-{CPUS[0] + 1}"}
    root = write_tree({**files, f"{cpu}/cpu{CPUS[0]}/cpufreq/scaling_governor": "performance"})
    found = measure(bench, "--only", "clock_gettime_realtime", profile="default", **fake_host, FAKE_ROOT=root)["tails"]
    assert [found[name] for name in ("cpu", "isolated", "nohz_full", "governor")] == [
        CPUS[0],
        True,
        True,
        "performance",
    ]


def check_fallback(results, cause):
    assert list(solo_rows(results)) == ["span_naive", "span_realtime_only"]
    assert skipped(results) == dict.fromkeys(ON_THE_COUNTER, f"falls back to clock_gettime, because {cause}")


def test_another_source_means_a_skip(bench, fake_host, write_tree):
    results = measure(bench, "--only", ",".join(SPANS), **fake_host, FAKE_ROOT=write_tree({CLOCKSOURCE: "xen"}))
    check_fallback(results, f"the kernel's clocksource is not {COUNTER}")


def test_a_time_namespace_means_a_skip(bench):
    results = measure(*IN_TIME_NAMESPACE, bench, "--only", ",".join(SPANS))
    check_fallback(results, "the process is in a time namespace with an offset")


def test_neighbours_slow_a_victim_only_on_a_shared_device(bench, fake_host, write_tree, studied):
    own = solo_rows(studied)["gettimeofday"]["neighbours"]
    assert own["count"] == studied["conditions"]["workers"] - 1
    assert own["noisy_ns"] < 1.5 * own["quiet_ns"]

    hpet = {**fake_host, "FAKE_ROOT": write_tree({CLOCKSOURCE: "hpet"}), "FAKE_ONE_DEVICE": 1, "FAKE_CALL_NS": 2000}
    # The neighbour's reads show only while it has a CPU, which on a busy machine takes luck.
    for _ in range(10):
        shared = solo_rows(measure(bench, "--only", "gettimeofday", profile="default", **hpet))["gettimeofday"]
        if shared["neighbours"]["noisy_ns"] > 1.5 * shared["neighbours"]["quiet_ns"]:
            break
    else:
        pytest.fail(str(shared["neighbours"]))
    assert shared["neighbours"]["count"] <= 3
    # The rests between bursts.
    assert None in shared["tail"]["timeline_ns"]


def test_one_worker_has_no_neighbours(bench):
    results = measure(bench, "--only", "gettimeofday", "--max-workers", 1, profile="default")
    assert "only one worker" in skipped(results)["noisy neighbours"]
    assert "neighbours" not in solo_rows(results)["gettimeofday"]
