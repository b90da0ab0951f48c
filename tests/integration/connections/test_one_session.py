"""Playbooks over a connection that has one session and sends commands again, as aws_ssm does."""

import json

import pytest

from tests.support.fake_hosts import REBOOT, FakeFleet

# But for the one with which Ansible makes its temporary folder, which fails the second time, before any step of ours.
EVERY_COMMAND = r"^(?!\( umask 77)"


@pytest.fixture
def fleet(tmp_path):
    return FakeFleet(tmp_path)


def add(fleet, **variables):
    return fleet.add("db1", ansible_connection="fake_session", fake_session_root=str(fleet.folder / "db1"), **variables)


def test_the_pulse_has_a_session_of_its_own_and_a_long_step_is_not_cut_off(fleet):
    host = add(fleet, fake_session_timeout=2)
    # It passes only once a beat has reached the host, and outlasts the plugin's limit.
    health = "set -- /run/fleetclock/pulse-*; [ -e $1 ] || exit 0; sleep 3; until [ -s $1 ]; do sleep 0.2; done"
    settings = {"clocksource_health_command": health, "clocksource_rollback_seconds": 30}
    finished = fleet.run("tune", clocksource_name="kvm-clock", **settings)
    assert finished.returncode == 0 and host.source == "kvm-clock", finished.stdout
    events = host.read("sessions").split()
    assert set(events) == {"opened", "closed"} and events.count("opened") == events.count("closed")
    assert "opened opened" in " ".join(events)


def test_a_shutdown_that_lands_after_the_host_is_back_does_nothing(fleet):
    host = add(fleet)
    host.write("answers-lost", "shutdown|cat /proc/uptime|id -u")
    finished = fleet.run("tune", **REBOOT)
    assert finished.returncode == 0, finished.stdout
    assert host.events == ["drain", "reboot", "undrain"] and "sent-again" in host.read("sessions")


def test_a_benchmark_is_whole_when_every_command_runs_twice(fleet):
    host = add(fleet)
    host.write("answers-lost", EVERY_COMMAND)
    host.write("proc/cpuinfo", "processor\t: 0\n")
    settings = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_max_workers": 1}
    finished = fleet.run("benchmark", timer_results_run_id="run", **settings)
    assert finished.returncode == 0, finished.stdout
    assert json.loads((fleet.folder / "results/run/hosts/db1.json").read_text())["measurements"]
    assert "sent-again" in host.read("sessions") and not list(host.root.glob("root/.cache/fleetclock/*/.*"))


def test_a_bake_with_the_watch_gives_the_same_image_when_every_command_runs_twice(fleet):
    twice, once = add(fleet), fleet.add("db2")
    twice.write("answers-lost", EVERY_COMMAND)
    for host in (twice, once):
        host.add_systemd()
        host.write("etc/cron.d/other", "")
    finished = fleet.run("bake", clocksource_name="tsc", timer_watch_state="present")
    assert finished.returncode == 0, finished.stdout
    assert twice.files() == once.files() and "clocksource=tsc" in twice.read("boot/grub/grub.cfg")
