"""tune looks at the counter before it moves a host to tsc."""

from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import seal

from tests.support.c_programs import SOURCES, compile_c, shipped, zig
from tests.support.fake_hosts import said
from tests.support.runs import host_files
from tests.support.tuning import SMOKE

FAULTY = Path(__file__).parents[1] / "c_bench/faulty_counter.c"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def program(cache):
    """The file that tune will send. A test may put another in its place."""
    path = shipped(cache, "x86_64")
    original = path.read_bytes()
    yield path
    path.write_bytes(original)
    seal(path)


@pytest.fixture
def tune(fleet, cache):
    return lambda *arguments, **more: fleet.run(
        "tune", *arguments, clocksource_name="tsc", timer_bench_cache_dir=cache, **more
    )


def test_a_sound_counter_is_checked_in_check_mode_too_and_nothing_stays(fleet, program, tune):
    host = fleet.add("one", offered="kvm-clock tsc")
    result = tune("--check", "-v")
    assert (result.returncode, host.source) == (0, "kvm-clock"), result.stdout
    assert "The counter runs steadily" in said(result) or "The counter showed no fault" in said(result)
    assert not list((host.root / "tmp").rglob("fleetclock-*"))


def test_a_faulty_counter_is_refused_unless_forced(fleet, program, tune):
    sources = [FAULTY, *(source for source in SOURCES if source.stem != "main")]
    compile_c(zig("x86_64"), sources, program, '-DDEFAULT_FAULT="fast"')
    seal(program)
    host = fleet.add("one", offered="kvm-clock tsc")
    found = host.files()

    refused = tune()
    assert (refused.returncode, host.source, host.files()) == (2, "kvm-clock", found)
    assert "counter is faulty, so tsc is unsafe. The counter runs at" in said(refused)

    forced = tune(clocksource_force=True)
    assert (forced.returncode, host.source) == (0, "tsc"), forced.stdout
    assert "though the counter is faulty" in said(forced)


def test_a_host_that_cannot_run_the_check_is_told_so(fleet, program, tune):
    program.write_bytes(b"\x7fELF for another machine")
    seal(program)
    fleet.add("one", offered="kvm-clock tsc")
    result = tune("--check")
    assert result.returncode == 0, result.stdout
    assert "The counter could not be checked: the checking program in /tmp could not be started" in said(result)


def test_compare_tries_tsc_on_a_sound_counter_and_keeps_the_first_check(fleet, cache, tmp_path):
    host = fleet.add("one", offered="kvm-clock tsc")
    variables = {**SMOKE, "timer_results_dir": tmp_path, "timer_bench_cache_dir": cache}
    result = fleet.run("compare", clocksource_compare=["tsc"], **variables)
    assert (result.returncode, host.source) == (0, "kvm-clock"), result.stdout
    record = host_files(tmp_path / "run")["one"]
    assert {row["clocksource"] for row in record["measurements"] if row["benchmark"] == "span_tsc_cached"} == {"tsc"}
    assert (record["counter"]["reference"], record["counter"]["faults"]) == ("kvm-clock", [])
