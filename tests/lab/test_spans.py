"""Span timers and counter health on the guest's 6.1 kernel, whose data page is laid out the older way."""

import pytest

from tests.support.lab import CLOCKSOURCE, current_source
from tests.support.runs import host_files
from tests.support.span_rows import ON_THE_COUNTER, SPANS
from tests.support.tuning import SMOKE, succeed

pytestmark = pytest.mark.slow


def benchmark(inventory, folder, **variables):
    succeed("benchmark", inventory, timer_results_dir=folder, **{**SMOKE, **variables})
    (record,) = host_files(folder / "run").values()
    rows = {row["benchmark"]: row for row in record["measurements"] if row["benchmark"] in SPANS}
    return record, rows


def test_the_vvar_timers_validate_on_tsc(guest, inventory, tmp_path):
    record, rows = benchmark(inventory, tmp_path)
    assert record["host"]["kernel"].startswith("6.1.")
    assert (record["host"]["clocksource"]["current"], list(rows)) == ("tsc", SPANS), record["skipped"]
    for name in ("span_vvar", "span_vvar_cached"):
        assert rows[name]["path"] == "user"
        assert abs(rows[name]["span"]["error_100ms_ns"]) < 100_000
    assert (record["counter"]["faults"], record["counter"]["hpet_hz"]) == ([], 100e6)


def test_on_hpet_they_fall_back_and_tune_finds_the_counter_fit(guest, inventory, tmp_path):
    guest.run(f"echo hpet > {CLOCKSOURCE}/current_clocksource")
    record, rows = benchmark(inventory, tmp_path, timer_bench_profile="default")
    assert (record["host"]["clocksource"]["current"], list(rows)) == ("hpet", ["span_naive", "span_realtime_only"])
    reasons = {skip["what"]: skip["reason"] for skip in record["skipped"]}
    assert {reasons[name] for name in ON_THE_COUNTER} == {
        "falls back to clock_gettime, because the kernel's clocksource is not tsc"
    }
    assert rows["span_naive"]["tail"]["batches"] > 0
    assert (record["counter"]["reference"], record["counter"]["faults"]) == ("hpet", [])

    tuned = succeed("tune", inventory, "-v", clocksource_name="tsc", clocksource_persist="none")
    assert "could not be checked" not in tuned.stdout
    assert "CPUs agree to within" in " ".join(tuned.stdout.split())
    assert current_source(guest) == "tsc"
