import json

import pytest

from tests.support.fake_hosts import FakeFleet, said
from tests.support.synthetic import Host, write_run

QUICK = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_max_workers": 1}


@pytest.fixture
def fleet(tmp_path):
    write_run(tmp_path / "runs", [Host("old", "m5.large")])
    return FakeFleet(tmp_path)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, "say so with clocksource_reboot=true"),
        ({"clocksource_reboot": True, "clocksource_incumbent_type": "m4.large"}, "for m5.large, but none for m4.large"),
    ],
)
def test_it_refuses_before_it_touches_a_host(variables, words, fleet, tmp_path):
    host = fleet.add("new")
    done = fleet.run("qualify", timer_results_dir=tmp_path / "runs", **variables)
    assert done.returncode and words in said(done)
    assert host.read("events") == "" and len(list((tmp_path / "runs").iterdir())) == 1


def test_a_type_that_has_lost_its_tsc_fails_the_pipeline(fleet, tmp_path):
    hosts = [
        fleet.add("a", "tsc kvm-clock", instance_type="sound"),
        fleet.add("b", "hpet acpi_pm", instance_type="broken"),
    ]
    done = fleet.run(
        "qualify", timer_results_dir=tmp_path / "runs", timer_results_run_id="q", clocksource_reboot=True, **QUICK
    )
    types = json.loads((tmp_path / "runs/q/qualification.json").read_text())["types"]
    assert [(one["instance_type"], one["verdict"], one["bake"]) for one in types] == [
        ("broken", "fail", None),
        ("sound", "pass", "tsc"),
    ], done.stdout
    assert done.returncode and "Not qualified. broken: b: Investigate." in said(done)
    assert [host.read("events") for host in hosts] == ["reboot\n"] * 2


def test_hosts_in_service_are_drained_and_take_turns_and_only_disposable_ones_go_at_once(fleet, tmp_path):
    commands = {
        "clocksource_drain_command": "echo drain >> /events",
        "clocksource_undrain_command": "echo undrain >> /events",
        "clocksource_health_command": "! grep -q reboot /events || test ! -e /frail",
    }
    canary, later = (fleet.add(name, "tsc kvm-clock") for name in ("canary", "later"))
    spares = [fleet.add(name, "tsc kvm-clock", clocksource_disposable=True) for name in ("spare1", "spare2")]
    canary.write("frail", "")
    done = fleet.run("qualify", timer_results_dir=tmp_path / "runs", clocksource_reboot=True, **commands, **QUICK)
    assert (canary.events, later.events) == (["drain", "reboot"], []), done.stdout
    assert [spare.events for spare in spares] == [["reboot"]] * 2
    assert done.returncode and "1/3 disposable hosts, all at once: spare1, spare2" in said(done)


def test_a_disposable_host_is_judged_after_its_reboot(fleet):
    fleet.add("spare", "tsc kvm-clock")
    done = fleet.run("qualify", clocksource_disposable=True, **QUICK)
    assert done.returncode == 0 and "1 of 1 instance type qualified" in said(done), done.stdout
