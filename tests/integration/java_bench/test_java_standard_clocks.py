import os
import re
import subprocess

import pytest

CLOCKS = ("current_time_millis", "nano_time", "instant_now", "new_date")
WORKERS = min(2, len(os.sched_getaffinity(0)))


@pytest.fixture(scope="module")
def smoke(jar):
    return jar.results("--profile", "smoke", "--max-workers", 2)


def test_every_clock_is_measured_at_every_number_of_threads(smoke):
    expected = {(name, threads) for name in CLOCKS for threads in (1, WORKERS)}
    assert set(smoke["rows"]) == {("empty_loop", 1), *expected}
    assert smoke["skipped"] == []


def test_rows_have_their_identity_and_ordered_statistics(smoke):
    for row in smoke["measurements"]:
        assert (row["language"], row["harness"], row["workers"], row["path"]) == ("java", "native", "threads", None)
        cost = row["ns_per_call"]
        assert 0 < cost["min"] <= cost["ci_low"] <= cost["median"] <= min(cost["ci_high"], cost["p99"])
        assert 0 < row["calls_per_second"] < 2 * row["threads"] * 1e9 / cost["min"]


def test_no_call_is_optimised_away(smoke):
    empty = smoke["rows"]["empty_loop", 1]["ns_per_call"]["min"]
    assert empty > 0.05
    for name in CLOCKS:
        assert smoke["rows"][name, 1]["ns_per_call"]["min"] > 3 * empty


def test_resolution_is_observed(smoke):
    observed = {name: smoke["rows"][name, 1]["resolution"]["observed_ns"] for name in CLOCKS}
    assert observed["current_time_millis"] == observed["new_date"] == 1e6
    assert 0 < observed["nano_time"] < 1e5
    assert "resolution" not in smoke["rows"]["empty_loop", 1]


def test_the_jvm_is_named(smoke):
    settings = subprocess.check_output(["java", "-XshowSettings", "-version"], stderr=subprocess.STDOUT, text=True)
    assert f"java.vendor = {smoke['jvm']['vendor']}\n" in settings
    assert f"java.version = {smoke['jvm']['version']}\n" in settings


def test_each_fork_times_c2_code_with_the_clock_inlined(jar, tmp_path):
    flag = f"-Xlog:jit+compilation=debug,jit+inlining=debug:file={tmp_path}/jit-%p"
    jar.results("--profile", "smoke", "--max-workers", 1, "--jvm-flag", flag)
    logs = [path.read_text() for path in tmp_path.glob("jit-*")]
    assert len(logs) == 2
    for log in logs:
        # Each compilation is a line of its id, tier and method, and then what it inlined.
        compilations = re.split(r"\n(?=[^\n]*\[jit,compilation *\])", log)
        loops = [text for text in compilations if re.match(r"[^\n]* 4 +fleetclock\.TimedLoop::time", text)]
        inlined = {row for text in loops for row in re.findall(r"(Clock\$\d+)::read\w* .*inline \(hot\)", text)}
        assert len(inlined) == 1 + len(CLOCKS)


def test_objects_are_really_allocated(jar, tmp_path):
    flags = ("--jvm-flag=-Xmn2m", f"--jvm-flag=-Xlog:gc:file={tmp_path}/gc-%p")
    jar.results("--profile", "default", "--max-workers", 1, "--only", "new_date", *flags)
    assert sum(path.read_text().count("Pause Young") for path in tmp_path.glob("gc-*")) > 10


def test_a_table_is_printed_for_people(jar):
    done = jar.run("--profile=smoke", "--only", "nano_time, instant_now", "--max-workers=1")
    assert re.search(r"^nano_time +1 +\d+\.\d\d +\d+\.\d\d to ", done.stdout, re.MULTILINE)
    assert "instant_now: of 1000 samples" in done.stdout
    assert "new_date" not in done.stdout


def test_help_lists_the_benchmarks(jar):
    done = jar.run("--help")
    assert done.returncode == 0
    assert all(word in done.stdout for word in (*CLOCKS, "--profile", "--max-workers", "--json"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--profile", "quick"], "no profile 'quick'. Choose from: smoke, default, full"),
        (["--only", "nano_time,"], "no benchmark ''. Choose from: empty_loop, current_time_millis"),
        (["--max-workers", "0"], "needs a whole number from 1 to"),
        (["--max-workers", "99999999999"], "needs a whole number from 1 to"),
        (["--max-workers"], "--max-workers needs a value"),
        (["--jvm-flag", "Xmx1g"], "starts with a dash"),
        (["--fast"], "no option '--fast'"),
    ],
)
def test_bad_usage_is_refused_with_the_cause(jar, arguments, message):
    done = jar.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
