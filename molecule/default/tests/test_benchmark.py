"""Holds the run folders against what the host itself says over SSH."""

import json
import os
from pathlib import Path

import pytest

STATE = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"]) / "state"
SYSFS = "/sys/devices/system/clocksource/clocksource0"


@pytest.fixture
def records():
    return [json.loads(path.read_text()) for path in sorted(STATE.glob("results/*/hosts/loopback.json"))]


def test_each_converge_left_a_whole_run(records):
    assert [record["host"]["status"] for record in records] == ["ok", "ok"]
    assert len(list(STATE.glob("results/*/report.html"))) == len(list(STATE.glob("results/*/results.csv"))) == 2


def test_facts_are_the_hosts(host, records):
    facts = records[-1]["host"]
    assert facts["kernel"] == host.check_output("uname -r")
    assert facts["arch"] == host.check_output("uname -m")
    assert facts["cpus"] == int(host.check_output("getconf _NPROCESSORS_ONLN"))
    assert facts["libc"] == host.check_output("getconf GNU_LIBC_VERSION")
    assert facts["clocksource"] == {
        "current": host.check_output(f"cat {SYSFS}/current_clocksource"),
        "available": host.check_output(f"cat {SYSFS}/available_clocksource").split(),
    }


def test_both_languages_were_measured(records):
    calls = {(row["language"], row["benchmark"]) for row in records[-1]["measurements"]}
    assert {("c", "gettimeofday"), ("java", "current_time_millis")} <= calls


def test_only_programs_stay_and_the_second_run_shipped_none(host, records):
    files = host.check_output("find %s -type f", str(STATE / "work")).split()
    second_started = host.check_output("date +%%s -d %s", records[-1]["run"]["started"])
    assert files
    for name in files:
        assert "fleetclock-" in Path(name).name
        assert int(host.check_output("stat -c %%Y %s", name)) < int(second_started)
