"""The role among others, in a user's site.yml."""

import json
import re
from collections import Counter

from tests.support.fake_hosts import ENVIRONMENT, REBOOT
from tests.support.playbooks import BIN, run_in_clone


def run_site(fleet, *arguments, when=True, **keywords):
    """The next role notes each host that it reaches."""
    role = {"name": "fleetclock.timers.clocksource", "rolespec_validate": False}
    tasks = [
        {"ansible.builtin.import_role": role, "when": when},
        {"ansible.builtin.debug": {"msg": "next role on {{ inventory_hostname }}"}},
    ]
    play = {"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}
    (fleet.folder / "site.yml").write_text(json.dumps([play]))
    variables = json.dumps(fleet.variables(), default=str)
    command = [BIN / "ansible-playbook", "-i", fleet.inventory, fleet.folder / "site.yml", "-e", variables, *arguments]
    result = run_in_clone(command, env={**ENVIRONMENT, "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "true"})
    return result, sorted(re.findall(r"next role on (\w+)", result.stdout))


def test_with_nothing_to_change_a_host_costs_one_task_and_no_run_is_written(fleet):
    fleet.add("first", clocksource_name="tsc", clocksource_persist="none")
    fleet.add("advised")
    fleet.add("reverted", clocksource_state="absent")
    result, reached = run_site(fleet)
    assert (result.returncode, reached) == (0, ["advised", "first", "reverted"]), result.stdout
    tasks = Counter(re.findall(r"^\w+: \[(\w+)\]", result.stdout, re.MULTILINE))
    assert (tasks["advised"], tasks["reverted"]) == (2, 2), "ours, and the next role's"
    assert not (fleet.folder / "results").exists()


def test_a_hosts_trouble_fails_it_alone_though_the_role_is_not_for_the_first_host(fleet):
    fleet.declare(clocksource_name="hpet")
    hosts = {name: fleet.add(name) for name in ("spared", "waits")}
    hosts["allergic"] = fleet.add("allergic", clocksource_health_command="! grep -q hpet /sys/devices/*/*/*/current*")
    hosts["late"] = fleet.add("late", clocksource_batch_max=1)
    fleet.add("refused", offered="tsc")
    result, reached = run_site(fleet, when="inventory_hostname != 'spared'")
    assert (result.returncode, reached) == (2, ["late", "spared", "waits"]), result.stdout
    assert [name for name, host in hosts.items() if host.source == "hpet"] == ["waits"]


def test_the_batches_of_a_serial_play_share_one_record_and_one_allowance(fleet):
    fleet.declare(**REBOOT, clocksource_max_hosts=2)
    hosts = [fleet.add(f"h{number}") for number in range(3)]
    result, reached = run_site(fleet, serial=1)
    assert (result.returncode, len(reached)) == (0, 3), result.stdout
    assert [host.source for host in hosts] == ["hpet", "hpet", "tsc"]
    lists = {path.stem: path.read_text().split() for path in fleet.folder.glob("results/*/todo/*")}
    assert lists == {"changed": ["h0", "h1"], "remaining": ["h2"]}
