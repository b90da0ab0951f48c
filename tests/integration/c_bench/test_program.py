"""The shipped build, on this machine."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key

from tests.support.c_programs import measure, output_of, run, solo_rows

POSIX_CLOCKS = (
    "realtime monotonic monotonic_raw boottime tai realtime_coarse monotonic_coarse process_cputime thread_cputime"
)
COUNTERS = {"x86_64": ["rdtsc", "rdtscp", "lfence_rdtsc"], "aarch64": ["cntvct"]}[os.uname().machine]
CLOCKS = {"gettimeofday", "time", "syscall_gettimeofday", "syscall_clock_gettime", *COUNTERS}
CLOCKS |= {f"clock_gettime_{name}" for name in POSIX_CLOCKS.split()}


def test_every_listed_benchmark_is_measured_or_skipped(bench, smoke):
    skipped = {entry["what"] for entry in smoke["skipped"]}
    listed = {name for name in output_of(bench, "--list").split() if not name.startswith("cached_")}
    assert listed == set(solo_rows(smoke)) | skipped
    assert set(solo_rows(smoke)) >= CLOCKS | {"empty_loop"}


def test_figures_are_ordered_and_rows_distinct(smoke):
    rows = smoke["measurements"]
    assert len({key(row) for row in rows}) == len(rows)
    for row in rows:
        cost = row["ns_per_call"]
        assert (row["language"], row["harness"]) == ("c", "native")
        assert 0 < cost["min"] <= cost["ci_low"] <= cost["median"] <= cost["ci_high"]
        assert cost["median"] <= cost["p99"]
        assert 0 < row["calls_per_second"] <= 1.01 * row["threads"] * 1e9 / cost["min"]


def test_rounds_are_fresh_pinned_processes(smoke):
    conditions = smoke["conditions"]
    assert (conditions["fresh_processes"], conditions["pinned"], conditions["rounds"]) == (True, True, 6)
    assert conditions["allowed_cpus"] == len(os.sched_getaffinity(0))


def test_scaling_covers_threads_and_processes(smoke):
    for name in ("gettimeofday", "clock_gettime_monotonic", "clock_gettime_monotonic_coarse"):
        points = {(row["workers"], row["threads"]) for row in smoke["measurements"] if row["benchmark"] == name}
        assert points == {(kind, n) for kind in ("threads", "processes") for n in (1, smoke["conditions"]["workers"])}


def test_paths_are_proved(smoke):
    paths = {name: row["path"] for name, row in solo_rows(smoke).items()}
    for name in ("syscall_gettimeofday", "syscall_clock_gettime", "clock_gettime_process_cputime"):
        assert paths[name] == "syscall"
    assert {paths[name] for name in (*COUNTERS, "empty_loop")} == {"user"}
    assert paths["clock_gettime_monotonic_coarse"] == "vdso"
    has_fast_source = smoke["conditions"]["clocksource"] in ("tsc", "arch_sys_counter")
    assert paths["gettimeofday"] in (["vdso"] if has_fast_source else ["vdso", "syscall"])


def test_resolutions_agree_with_the_kernel(smoke):
    found = {name: row["resolution"] for name, row in solo_rows(smoke).items() if name in CLOCKS}
    tick_ns = round(time.clock_getres(6) * 1e9)  # CLOCK_MONOTONIC_COARSE
    coarse = found["clock_gettime_monotonic_coarse"]
    assert coarse["claimed_ns"] == tick_ns
    # A busy machine makes the observer miss ticks.
    assert 0.99 * tick_ns < coarse["observed_ns"] < 10 * tick_ns
    assert 0.5 * tick_ns < coarse["period_ns"] < 20 * tick_ns
    assert found["time"] == {"claimed_ns": 1e9, "observed_ns": 1e9}
    assert found["gettimeofday"]["observed_ns"] % 1000 == 0
    assert 1 < found["clock_gettime_monotonic"]["observed_ns"] < 100_000
    assert set(found["clock_gettime_monotonic"]) == {"claimed_ns", "observed_ns"}
    assert set(found[COUNTERS[0]]) == {"observed_ns"}
    assert "resolution" not in solo_rows(smoke)["empty_loop"]


def test_system_time_is_not_smeared_over_other_benchmarks(bench):
    rows = solo_rows(measure(bench, "--only", "empty_loop,clock_gettime_process_cputime", profile="full"))
    assert (
        rows["empty_loop"]["cpu_time"]["system_share"]
        < 0.1
        < 0.3
        < rows["clock_gettime_process_cputime"]["cpu_time"]["system_share"]
    )
    assert sum(rows["empty_loop"]["cpu_time"].values()) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("limit", ["flag", "affinity"])
def test_one_cpu_means_one_worker(bench, limit):
    last_cpu = max(os.sched_getaffinity(0))
    command = [bench, "--max-workers", 1] if limit == "flag" else ["taskset", "-c", last_cpu, bench]
    results = measure(*command, "--only", "gettimeofday")
    assert [(row["benchmark"], row["threads"]) for row in results["measurements"]] == [("gettimeofday", 1)] * 2


def test_a_shared_cpu_is_called_busy(bench):
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    with subprocess.Popen([*pinned, "timeout", "60", "sh", "-c", "while :; do :; done"]) as rival:
        try:
            results = measure(*pinned, bench, "--only", "empty_loop", profile="default")
        finally:
            rival.terminate()
    assert results["measurements"][0]["weak"] == ["busy"]


def test_the_default_output_is_a_table(bench):
    lines = output_of(bench, "--profile=smoke", "--only", "syscall_gettimeofday, gettimeofday,").splitlines()
    assert lines[2].split()[:3] == ["benchmark", "path", "median"]
    assert lines[4].split()[:2] == ["syscall_gettimeofday", "syscall"]
    assert "--max-workers" in output_of(bench, "--help")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--profile", "smok"], "'smok'; use smoke, default or full"),
        (["--profile"], "--profile needs a value"),
        *((["--max-workers", text], f"1 or more, not '{text}'") for text in ("0", "-1", "2x", "1.5", "")),
        (["--only", "time,tim"], "'tim'; --list"),
        (["--only", ","], "at least one name"),
        (["--json", "--fast"], "unknown option '--fast'"),
        (["-xy"], "unknown option '-xy'"),
        (["smoke"], "unexpected argument 'smoke'"),
    ],
)
def test_bad_usage_is_refused(bench, arguments, message):
    done = run(bench, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_full_disk_is_an_error(bench):
    done = run("sh", "-c", '"$0" --profile smoke --only empty_loop > /dev/full', bench)
    assert done.returncode == 1
    assert "cannot write the results" in done.stderr


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def rounds_of(process):
    """The live processes of a run's current round."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.getsid(int(folder.name)) == process.pid and b"--internal-round" in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
        except OSError:
            continue
    return found


@pytest.fixture
def long_run(bench):
    """A run whose round is stopped, so that it cannot end by itself, and that round's process id."""
    command = [bench, "--profile", "full", "--max-workers", "1"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            (stopped,) = wait_for(lambda: rounds_of(process))
            os.kill(stopped, signal.SIGSTOP)
            yield process, stopped
        finally:
            process.kill()


def test_children_die_with_the_parent(long_run):
    process, stopped = long_run
    assert rounds_of(process) == [stopped]
    process.kill()
    wait_for(lambda: not rounds_of(process))


def test_a_killed_round_fails_the_run(long_run):
    process, stopped = long_run
    os.kill(stopped, signal.SIGKILL)
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (1, "")
    assert "ended by signal 9" in errors


@pytest.mark.slow
def test_a_hung_round_is_stopped(long_run):
    process, _ = long_run
    output, errors = process.communicate(timeout=90)
    assert (process.returncode, output) == (1, "")
    assert "was stopped after" in errors
