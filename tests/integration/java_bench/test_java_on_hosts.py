"""Java, JMH and hyperfine as the benchmark playbook runs them."""

import csv
import hashlib
import shutil
import subprocess
from functools import partial

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import references
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.request import BenchRequest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.runner import measure_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build import java_program
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache, CannotBuild
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import bench_options

from tests.support.conda import conda_package
from tests.support.jvms import java_home
from tests.support.own_shell import to_own_shell
from tests.support.playbooks import ROOT, run_playbook
from tests.support.runs import host_files
from tests.support.sshd import script
from tests.support.workbench import workbench

GERMAN = "-Duser.language=de -Duser.country=DE"
TOO_OLD = 'echo "java.lang.UnsupportedClassVersionError: fleetclock/Main : Unsupported major.minor version 52.0" >&2'


@pytest.fixture(scope="module")
def cache():
    return BuildCache(str(ROOT / ".cache/test-programs"))


def benchmark(tmp_path, cache, **variables):
    done = run_playbook(
        "benchmark",
        env={"JAVA_TOOL_OPTIONS": f"-XX:+UseG1GC {GERMAN}"},
        timer_results_dir=tmp_path,
        timer_results_run_id="run",
        timer_bench_work_dir=tmp_path / "work dir",
        timer_bench_cache_dir=cache.folder,
        timer_bench_install_tools=False,
        # Whatever else keeps this machine busy.
        timer_bench_max_workers=2,
        **variables,
    )
    assert done.returncode == 0, done.stdout
    record = host_files(tmp_path / "run")["localhost"]
    assert len(set(map(key, record["measurements"]))) == len(record["measurements"])
    return record, {skip["what"]: skip["reason"] for skip in record["skipped"]}


def test_jvms_run_side_by_side_and_a_faulty_one_is_skipped_alone(tmp_path, cache):
    old = str(script(tmp_path / "old", f"{TOO_OLD}; exit 1"))
    crashing = str(script(tmp_path / "crashing", "kill -SEGV $$"))
    record, skipped = benchmark(
        tmp_path,
        cache,
        timer_bench_profile="smoke",
        timer_bench_languages=["java"],
        timer_bench_jvms=[old, crashing, "/no/such/jvm", java_home(17), java_home(25)],
        timer_bench_jvm_flags=["-XX:+UseParallelGC", f"-Xlog:gc:file={tmp_path}/gc-%p"],
    )
    rows = [row for row in record["measurements"] if (row["benchmark"], row["threads"]) == ("nano_time", 1)]
    versions = [row.get("jvm_version", record["host"]["jvm"]["version"]) for row in rows]
    assert {"17", "25"} <= {version.split(".")[0] for version in versions}
    assert ["variant" in row for row in rows] == [False] + [True] * (len(rows) - 1)
    assert {row["cheapest_for"] for row in rows} == {"Durations: 1 s, a few ms, 1 µs, finer"}
    assert "too old: the benchmark needs Java 8" in skipped.pop(f"java on {old}")
    assert "crashed with signal 11" in skipped.pop(f"java on {crashing}")
    assert "there is no program" in skipped.pop("java on /no/such/jvm")
    assert skipped == {}
    assert record["host"]["jvm"]["flags"].startswith("-XX:+UseParallelGC ")
    assert ["Using Parallel" in log.read_text() for log in tmp_path.glob("gc-*")] == [True] * 2 * len(rows)


def test_without_maven_or_hyperfine_the_rest_still_runs(jar, tmp_path, monkeypatch):
    # The smoke profile stands in for the full one, which is the only one that plans these steps.
    script(tmp_path / "java", f'exec {shutil.which("java")} "$@" --profile smoke --only nano_time')
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(CannotBuild, match="no mvn on PATH") as no_maven:
        java_program.build_jmh(BuildCache(str(tmp_path / "cache")))
    content = jar.path.read_bytes()
    programs = {jar.path.name: {"path": str(jar.path), "sha256": hashlib.sha256(content).hexdigest()}}
    programs[references.JMH_JAR] = {"unavailable": str(no_maven.value)}
    variables = {"profile": "full", "languages": ["java"], "work_dir": str(tmp_path / "work")}
    options = bench_options("db1", {f"timer_bench_{name}": value for name, value in variables.items()}.get)

    outcome = measure_host(BenchRequest(options, programs), to_own_shell)
    assert {row["benchmark"] for row in outcome["measurements"]} == {"nano_time"}
    reasons = {skip["what"]: skip["reason"] for skip in outcome["skipped"]}
    assert "install Maven" in reasons["java jmh"]
    assert "no hyperfine on PATH" in reasons["java hyperfine"]
    assert outcome["errors"] == []


@pytest.mark.parametrize("release", ["distribution", pytest.param("current", marks=pytest.mark.slow)])
def test_hyperfine_sees_the_calls(jar, tmp_path, release):
    tool = "hyperfine" if release == "distribution" else str(conda_package("hyperfine") / "bin/hyperfine")
    in_c = tmp_path / "it's {n} calls"
    subprocess.run(["cc", "-O2", ROOT / "bench-src/hyperfine/calls.c", "-o", in_c], check=True)
    for program in ([str(in_c)], ["java", "-cp", str(jar.path), "fleetclock.Calls"]):
        idle, busy = references.time_calls(tool, program, workbench(tmp_path), 120, [0, 20_000_000], 1)
        # No clock is read in under 3 ns.
        assert busy.user + busy.system - idle.user - idle.system > 0.06
        assert subprocess.run([*program, "many"], capture_output=True, check=False).returncode == 2


def test_the_jni_library_is_cross_built(cache):
    for architecture, machine in (("x86_64", "X86-64"), ("aarch64", "AArch64")):
        library = java_program.build_jni_library(cache, architecture)
        listing = subprocess.check_output(["readelf", "--wide", "--file-header", "--dyn-syms", library], text=True)
        assert all(text in listing for text in (machine, "Java_fleetclock_Jni_nanos", "clock_gettime@GLIBC_2.17"))


@pytest.mark.slow
@pytest.mark.parametrize("release", [8, 25])
def test_jmh_runs_with_awkward_flags_and_decimal_commas(cache, release, tmp_path):
    flags = [*GERMAN.split(), "-Dspaced=a b", '-Dquoted="a"', "-XX:+PrintCompilation"]
    run = partial(
        references.run_jmh, workbench(tmp_path), str(java_home(release) / "bin/java"), java_program.build_jmh(cache)
    )
    (row,) = run(2, ["nano_time"], flags=flags, seconds=200)
    assert (row["benchmark"], row["threads"]) == ("nano_time", 2)
    assert row["ns_per_call"]["median"] > 3


@pytest.mark.slow
@pytest.mark.parametrize("build", ["controller", "host"])
def test_the_full_profile_records_and_shows_everything(tmp_path, cache, build):
    languages = ["c", "java"] if build == "controller" else ["c"]
    record, skipped = benchmark(
        tmp_path, cache, timer_bench_profile="full", timer_bench_build=build, timer_bench_languages=languages
    )
    rows = {(row["language"], row["harness"], row["benchmark"], row["threads"]) for row in record["measurements"]}
    assert {("c", "hyperfine", "gettimeofday", 1), ("c", "native", "cached_seconds", 1)} < rows
    if "java" in languages:
        assert {("java", "hyperfine", "current_time_millis", 1), ("java", "native", "jni_realtime_coarse", 2)} < rows
        assert {("java", "jmh", name, threads) for name in references.JMH_BENCHMARKS[1:] for threads in (1, 2)} < rows
    assert not [what for what in skipped if what.startswith(("c ", "java ")) and what != "java ffm"]
    with (tmp_path / "run/results.csv").open() as table:
        assert "cache_stale_worst_ns" in csv.DictReader(table).fieldnames
    page = (tmp_path / "run/report.html").read_text()
    assert all(f'<section id="{name}">' in page for name in ("which_clock", "cached_clocks", "harnesses"))
    assert [path for path in (tmp_path / "work dir").glob("*/*") if path.is_dir()] == []
