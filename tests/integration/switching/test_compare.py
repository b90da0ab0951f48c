"""compare on fake hosts. Their kernel is this machine's, so the figures mean nothing."""

import json

import pytest

from tests.support.fake_hosts import said

SYSFS = "/sys/devices/system/clocksource/clocksource0"


@pytest.fixture
def compare(fleet, tmp_path):
    def run(*arguments, **variables):
        place = {"timer_results_dir": tmp_path / "results", "timer_results_run_id": "run"}
        quick = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"]}
        result = fleet.run("compare", *arguments, **place, **quick, **variables)
        records = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("results/run/hosts/*.json")}
        return result, records

    return run


def measured(record):
    return list(dict.fromkeys(row["clocksource"] for row in record["measurements"]))


def test_by_default_slow_sources_are_left_out_and_the_original_is_restored(fleet, compare, tmp_path):
    host = fleet.add("one")
    found = host.files()
    result, records = compare()
    assert result.returncode == 0, result.stdout
    assert measured(records["one"]) == ["tsc", "kvm-clock"]
    assert records["one"]["host"]["clocksource"]["current"] == "tsc"
    assert {"hpet", "acpi_pm"} <= {row["what"] for row in records["one"]["skipped"]}
    assert records["one"]["run"]["kind"] == "compare"
    assert (host.source, host.files()) == ("tsc", found)
    assert result.stdout.index("slows the host's real workload") < result.stdout.index("Turn 1/1")
    assert "SPEED-UP" in result.stdout
    assert "Clocksources compared" in (tmp_path / "results/run/report.html").read_text()


def test_a_source_that_only_some_hosts_offer_is_skipped_on_the_others(fleet, compare):
    fleet.add("old", offered="xen tsc hpet")
    fleet.add("new", offered="tsc kvm-clock")
    result, records = compare(clocksource_compare="hpet, tsc")
    assert result.returncode == 0, result.stdout
    assert (measured(records["old"]), measured(records["new"])) == (["xen", "tsc", "hpet"], ["tsc"])
    assert "hpet" in [row["what"] for row in records["new"]["skipped"]]


@pytest.mark.parametrize("arguments", [(), ("--check",)])
def test_a_source_that_no_host_offers_is_refused(fleet, compare, arguments):
    fleet.add("one")
    result, _ = compare(*arguments, clocksource_compare=["tcs"])
    assert result.returncode == 2
    assert "does not offer tcs. It offers: tsc, kvm-clock" in said(result)


def test_the_report_is_written_when_the_canary_vanishes(fleet, compare, tmp_path):
    fleet.add("canary", clocksource_health_command="touch /vanished")
    fleet.add("later")
    result, records = compare(clocksource_rollback_seconds=1)
    assert result.returncode != 0
    assert [records[name]["host"]["status"] for name in ("canary", "later")] == ["unreachable", "failed"]
    assert "Our change may be what is wrong with canary" in (tmp_path / "results/run/report.html").read_text()
    assert records["later"]["measurements"] == []
    assert "[later]" not in result.stdout
