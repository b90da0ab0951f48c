"""Turns, and what stops them, on fleets of fake hosts."""

import json
import re
import subprocess

from tests.support.fake_hosts import ENVIRONMENT, QUICK, said, wait_until
from tests.support.playbooks import BIN, ROOT, environment

ON_HPET = "grep -q hpet /sys/devices/system/clocksource/clocksource0/current_clocksource"


def batches(result):
    """The hosts that each turn really changed."""
    tasks = [task for task in result.stdout.split("TASK [") if re.match(r".* : Turn \S+ (canary|batch)", task)]
    return [*filter(None, (sorted(re.findall(r"changed: \[(\w+)\]", task)) for task in tasks))]


def run_own_playbook(fleet, *arguments, **variables):
    """From outside the project, so without our ansible.cfg, and in a play that would stop at any error."""
    variables = {**QUICK, "clocksource_name": "hpet", **variables}
    task = {"ansible.builtin.include_role": {"name": "fleetclock.timers.clocksource"}, "vars": variables}
    play = {"hosts": "all", "gather_facts": False, "any_errors_fatal": True, "tasks": [task]}
    (fleet.folder / "site.yml").write_text(json.dumps([play]))
    return subprocess.run(
        [BIN / "ansible-playbook", "-i", fleet.inventory, *arguments, "site.yml"],
        cwd=fleet.folder,
        env=environment(**ENVIRONMENT, ANSIBLE_COLLECTIONS_PATH=ROOT / ".collections"),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_a_failing_health_command_stops_later_batches_but_not_its_own(fleet):
    # Racks alternate in the inventory.
    hosts = {
        "done": fleet.add("done", rack="b", instance_type="m5", clocksource_name="tsc", clocksource_persist=False),
        "half": fleet.add("half", offered="hpet tsc", rack="a", instance_type="m5"),
        "a1": fleet.add("a1", rack="a", instance_type="m5"),
        "b1": fleet.add("b1", rack="b", instance_type="m5"),
        "a2": fleet.add("a2", rack="a", instance_type="m5"),
        "b2": fleet.add("b2", rack="b", instance_type="m5", clocksource_health_command=f"! {ON_HPET}"),
    }
    found = hosts["a2"].files()
    (fleet.folder / "group_vars").mkdir()
    (fleet.folder / "group_vars/all.yml").write_text("clocksource_name: hpet\n")

    result = fleet.run("tune", clocksource_failure_domain="rack")

    assert result.returncode == 2
    assert re.findall(r"^Turn (.*)", result.stdout, re.M) == ["1/3 canary for m5, grub", "2/3 batch in b"], (
        result.stdout
    )
    assert [name for name, host in hosts.items() if host.source == "hpet"] == ["half", "a1", "b1"]
    assert "clocksource=hpet" in hosts["b1"].read("boot/grub/grub.cfg")
    assert hosts["b2"].files() == hosts["a2"].files() == found
    assert "Rolled back to tsc; nothing was persisted" in said(result)
    assert sorted(re.findall(r"fatal: \[(\w+)\]", result.stdout)) == ["b2"]
    assert result.stdout.count("Stopped: ") == 1
    (remaining,) = fleet.folder.glob("results/*/todo/remaining.txt")
    assert remaining.read_text().split() == ["a2", "half"]


def test_canaries_then_hold_then_batches_inside_racks_from_a_users_playbook(fleet):
    names = ["a1", "b1", "a2", "b2", "a3", "b3", "a4", "spared"]
    hosts = {name: fleet.add(name, rack=name[0], instance_type="c6" if name == "b3" else "m5") for name in names}
    variables = {"clocksource_failure_domain": "rack", "clocksource_batch_max": 2, "clocksource_hold_seconds": 1}

    result = run_own_playbook(fleet, "--limit", "!spared", **variables)

    assert result.returncode == 0, result.stdout + result.stderr
    assert batches(result) == [["a1"], ["b3"], ["b1", "b2"], ["a2", "a3"], ["a4"]]
    assert result.stdout.rindex("check the canaries again") < result.stdout.index("changed: [b1]")
    assert [name for name, host in hosts.items() if host.source == "tsc"] == ["spared"]


def test_a_groups_cap_and_hold_bind_though_another_host_is_listed_first(fleet):
    fleet.add("web1")
    limits = {"clocksource_batch_max": 1, "clocksource_hold_seconds": 1}
    fleet.add("db0", **limits, clocksource_health_command=f"! {ON_HPET}")
    db1 = fleet.add("db1", **limits)
    result = fleet.run("tune", clocksource_name="hpet")
    assert (result.returncode, db1.source) == (2, "tsc"), "db1 went together with db0"
    assert "2/4 hold for 1 s, then check the canaries again: web1 3/4 batch: db0 4/4 batch: db1" in said(result)


def test_a_host_that_vanishes_stops_later_batches_and_goes_back_by_itself(fleet):
    fleet.add("canary")
    lost = fleet.add("lost", clocksource_health_command=f"{ON_HPET} && touch /vanished; true")
    mate, later = fleet.add("mate"), fleet.add("later")
    found = lost.files()

    result = run_own_playbook(fleet, clocksource_rollback_seconds=10)

    assert result.returncode == 2
    assert "clocksource=hpet" in mate.read("boot/grub/grub.cfg")
    assert re.search(r"mate +: .* failed=0", result.stdout)
    assert (later.source, later.files()) == ("tsc", found)
    wait_until(lambda: lost.source == "tsc")
    assert lost.files() == found


def test_a_canary_that_sickens_during_the_hold_stops_the_rest(fleet):
    fleet.add("canary", clocksource_health_command="! grep -q hpet /boot/grub/grub.cfg")
    later = fleet.add("later")
    result = fleet.run("tune", clocksource_name="hpet", clocksource_hold_seconds=1)
    assert (result.returncode, later.source) == (2, "tsc")
    assert "after the hold" in said(result)


def test_refused_and_absent_hosts_fail_alone_and_are_listed(fleet):
    fit = fleet.add("fit", rack="a")
    fleet.add("graviton", offered="arch_sys_counter", rack="a")
    fleet.add("gone", rack="a").write("vanished", "")
    fleet.add("unracked")
    fleet.add("misconnected", rack="a", ansible_connection="no_such_plugin")
    result = fleet.run("tune", clocksource_name="hpet", clocksource_failure_domain="rack")
    assert (result.returncode, fit.source) == (4, "hpet"), result.stdout
    assert "does not offer hpet. It offers: arch_sys_counter" in said(result)
    assert {path.stem: path.read_text().split() for path in fleet.folder.glob("results/*/todo/*")} == {
        "changed": ["fit"],
        "unreachable": ["gone"],
        "investigate": ["graviton", "misconnected", "unracked"],
    }
