import shutil
import subprocess

import pytest

from tests.support.jvms import java_home

NATIVE_CLOCKS = ("realtime", "monotonic", "realtime_coarse", "monotonic_coarse")
SMOKE = ("--profile", "smoke", "--max-workers", 2)


def native_rows(interface):
    return [f"{interface}_{name}" for name in ("empty", *NATIVE_CLOCKS)]


def assert_native_clocks_are_the_kernels(results, interface):
    for name in NATIVE_CLOCKS:
        row = results["rows"][f"{interface}_{name}", 1]
        assert (row["resolution"]["observed_ns"] > 900_000) == name.endswith("coarse")
        assert row["ns_per_call"]["min"] > results["rows"][f"{interface}_empty", 1]["ns_per_call"]["min"] / 2


@pytest.mark.parametrize("release", [17, 25, pytest.param(8, marks=pytest.mark.slow)])
def test_each_release_measures_what_it_has(jar, release):
    only = ",".join(["instant_now", "cached_sleep", *native_rows("jni"), *native_rows("ffm")])
    results = jar.results(*SMOKE, "--only", only, java=java_home(release) / "bin/java")
    assert results["jvm"]["version"].startswith("1.8" if release == 8 else str(release))
    assert_native_clocks_are_the_kernels(results, "jni")
    if release >= 22:
        assert_native_clocks_are_the_kernels(results, "ffm")
        assert results["skipped"] == []
    else:
        reason = f"the foreign function API needs Java 22, and this is Java {release}"
        assert results["skipped"] == [{"what": "java ffm", "reason": reason}]

    precision = results["rows"]["instant_now", 1]["precision"]
    assert precision["samples"] == 1000
    if release == 8:
        assert precision["finer_than_ms"] == precision["finer_than_us"] == 0
    else:
        assert 1000 >= precision["finer_than_ms"] >= precision["finer_than_us"] > 900


def test_cached_clocks_are_cheap_stale_and_never_run_backwards(jar):
    only = "current_time_millis,cached_sleep,cached_spin,cached_seconds"
    rows = jar.results(*SMOKE, "--only", only, "--cache-period-us", 20_000)["rows"]
    sleep, spin, seconds = (rows[f"cached_{name}", 1] for name in ("sleep", "spin", "seconds"))
    for row in (sleep, spin, seconds):
        assert row["ns_per_call"]["min"] < rows["current_time_millis", 1]["ns_per_call"]["min"] / 2
        assert row["cache"]["backwards_within"] == row["cache"]["backwards_between"] == 0
        assert row["cache"]["stale_median_ns"] <= row["cache"]["stale_worst_ns"]
    assert [row["cache"]["period_ns"] for row in (sleep, spin, seconds)] == [20e6, 0, 1e9]
    assert spin["cache"]["updater_cpu_share"] > 3 * sleep["cache"]["updater_cpu_share"] > 0
    assert sleep["cache"]["stale_median_ns"] > 4e6
    assert sleep["cache"]["outside_share"] > 0.5
    assert 0.2e9 < seconds["cache"]["stale_median_ns"] < 0.8e9
    assert seconds["resolution"]["observed_ns"] == 1e9


@pytest.mark.parametrize(
    ("fault", "within", "between", "outside"),
    [
        ("none", False, False, 0),
        ("steps-back", True, True, 1),
        ("copy-for-each-thread", False, True, 1),
        ("ahead", False, False, 1),
    ],
)
def test_a_broken_cache_is_caught(probe, fault, within, between, outside):
    found = probe("check", fault)
    assert (found["backwards_within"] > 0, found["backwards_between"] > 0) == (within, between)
    assert found["outside_share"] == outside
    assert found["stale_median_ns"] == pytest.approx(7e6, rel=0.01)


CRASHING_LIBRARY = "long Java_fleetclock_Jni_empty(void) { return *(volatile long *)0; }"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("absent", "beside the jar"), ("damaged", "cannot load the library"), ("crashing", "the measuring JVM")],
)
def test_a_faulty_library_skips_jni_alone(jar, tmp_path, fault, reason):
    copy = type(jar)(shutil.copy(jar.path, tmp_path))
    (library,) = (tmp_path / path.name for path in jar.path.parent.glob("*.so"))
    if fault == "damaged":
        library.write_text("not a library")
    elif fault == "crashing":
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=CRASHING_LIBRARY, text=True, check=True)
    before = set(tmp_path.iterdir())
    results = copy.results("--profile", "smoke", "--only", "empty_loop,jni_empty", cwd=tmp_path)
    assert set(results["rows"]) == {("empty_loop", 1)}
    (skipped,) = results["skipped"]
    assert skipped["what"] == "java jni"
    assert reason in skipped["reason"]
    assert set(tmp_path.iterdir()) == before
