"""The shipped build on hosts that fake_host.c imitates."""

import os

import pytest

from tests.support.c_programs import measure, solo_rows

CLOCKSOURCE = "sys/devices/system/clocksource/clocksource0/current_clocksource"
CLOCK_TAI = 11


def paths(results):
    return {name: row["path"] for name, row in solo_rows(results).items()}


def test_a_slow_hpet_is_measured_gently_and_truly(bench, fake_host, write_tree):
    root = write_tree({CLOCKSOURCE: "hpet"})
    results = measure(bench, "--only", "gettimeofday,empty_loop", **fake_host, FAKE_ROOT=root, FAKE_CALL_NS=10_000)
    assert (results["conditions"]["clocksource"], results["conditions"]["gentle"]) == ("hpet", True)
    rows = solo_rows(results)
    assert 10_000 <= rows["gettimeofday"]["ns_per_call"]["min"] < 15_000
    assert rows["empty_loop"]["ns_per_call"]["min"] < 5


def test_a_ceiling_for_the_whole_host_shows_in_the_total_rate(bench, fake_host):
    results = measure(
        bench, "--only", "gettimeofday", "--max-workers", 2, **fake_host, FAKE_ONE_DEVICE=1, FAKE_CALL_NS=2000
    )
    assert results["conditions"]["workers"] == min(2, len(os.sched_getaffinity(0)))
    # Two workers that did not run at the same time would add up to nearly twice the ceiling of 500,000.
    assert max(row["calls_per_second"] for row in results["measurements"]) < 650_000


def test_jiffies_can_time_a_fast_call(bench, fake_host):
    results = measure(bench, "--only", "clock_gettime_monotonic", **fake_host, FAKE_TICK_NS=4_000_000)
    row = solo_rows(results)["clock_gettime_monotonic"]
    assert row["resolution"]["observed_ns"] % 4_000_000 == 0
    assert 1 < row["ns_per_call"]["min"] < 10_000


@pytest.mark.parametrize(
    ("fault", "reason"), [("FAKE_REFUSED_CLOCK", "Invalid argument"), ("FAKE_CRASHING_CLOCK", "crashed")]
)
@pytest.mark.parametrize("others", [[], ["empty_loop"]])
def test_a_missing_clock_is_skipped_with_the_reason(bench, fake_host, fault, reason, others):
    results = measure(bench, "--only", ",".join(["clock_gettime_tai", *others]), **fake_host, **{fault: CLOCK_TAI})
    (skipped,) = results["skipped"]
    assert skipped["what"] == "clock_gettime_tai"
    assert reason in skipped["reason"]
    assert list(solo_rows(results)) == others


@pytest.mark.parametrize("kernel", [{}, {"FAKE_SEALED": 1}])
def test_no_system_call_is_not_taken_for_the_vdso(bench, fake_host, kernel):
    results = measure(bench, "--only", "time,clock_gettime_realtime_coarse", **fake_host, **kernel)
    assert paths(results) == {"time": "user", "clock_gettime_realtime_coarse": "vdso"}
    assert "observed_ns" not in solo_rows(results)["time"]["resolution"]


@pytest.mark.parametrize("result", [-1, 0], ids=["refused", "ignored"])
def test_without_a_working_filter_no_path_is_claimed(bench, fake_host, result):
    results = measure(bench, "--only", "syscall_gettimeofday,empty_loop", **fake_host, FAKE_SECCOMP_RESULT=result)
    assert paths(results) == {"syscall_gettimeofday": None, "empty_loop": None}


def test_the_quota_and_an_odd_source_name_reach_the_json(bench, fake_host, write_tree):
    files = {
        CLOCKSOURCE: 'a"b\\%s\t',
        "proc/self/mountinfo": "1 1 0:1 / /cg rw - cgroup2 none rw",
        "proc/self/cgroup": "0::/",
        "cg/cpu.max": "150000 100000",
    }
    conditions = measure(bench, "--only", "gettimeofday", **fake_host, FAKE_ROOT=write_tree(files))["conditions"]
    assert (conditions["clocksource"], conditions["quota_cpus"], conditions["workers"]) == ('a"b\\%s\t', 1.5, 1)


def test_only_rows_of_several_workers_carry_a_variant(bench, fake_host, write_tree):
    cpus = os.sched_getaffinity(0)
    one_core = {f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list": min(cpus) for cpu in cpus}
    results = measure(bench, "--only", "gettimeofday", "--max-workers", 2, **fake_host, FAKE_ROOT=write_tree(one_core))
    variants = [row.get("variant") for row in results["measurements"]]
    assert variants == [None, None] + ([{"smt": "on"}] * 2 if len(cpus) > 1 else [])
