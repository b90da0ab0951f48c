"""Slips and options of the command line that would drop a safeguard, or do nothing and exit 0."""

import json

import pytest

from tests.support.fake_hosts import ENVIRONMENT, FakeFleet, FakeHost, said
from tests.support.playbooks import BIN, ROOT, run_in_clone

BAKE = {"import_role": {"name": "fleetclock.timers.clocksource", "tasks_from": "bake", "rolespec_validate": False}}


@pytest.fixture
def fleet(tmp_path):
    return FakeFleet(tmp_path)


def run_site(fleet, tasks, *arguments):
    site = fleet.folder / "site.yml"
    hosts = "{{ lookup('fleetclock.timers.targets') }}"
    play = {"hosts": hosts, "gather_facts": False, "vars": {"clocksource_name": "tsc"}, "tasks": tasks}
    site.write_text(json.dumps([play]))
    return run_in_clone([BIN / "ansible-playbook", "-i", fleet.inventory, site, *arguments], env=ENVIRONMENT)


def is_baked(host):
    return "clocksource=tsc" in host.read("boot/grub/grub.cfg")


def test_a_command_that_lost_its_words_stops_the_run(fleet):
    host = fleet.add("db1")
    finished = fleet.run("tune", "-e", "clocksource_health_command=sh /hunter2.sh", clocksource_name="kvm-clock")
    assert finished.returncode != 0 and host.source == "tsc"
    assert """clocksource_health_command="several words\"""" in said(finished)
    assert "hunter2" not in finished.stdout


@pytest.mark.parametrize(("rest", "words"), [("--node=db1", "is cut at its first space"), ("db1", "failed to load")])
def test_so_does_one_on_an_ini_line(fleet, rest, words):
    host = FakeHost.create(fleet.folder / "db1")
    fleet.inventory = fleet.folder / "hosts.ini"
    fleet.inventory.write_text(
        f"db1 ansible_connection=fake_host ansible_host={host.root} clocksource_health_command=true {rest}\n"
    )
    finished = fleet.run("tune", clocksource_name="kvm-clock")
    assert finished.returncode != 0 and words in said(finished), finished.stdout


@pytest.mark.parametrize(
    ("playbook", "option"),
    [
        ("playbooks/tune.yml", "--tags=clock"),
        ("fleetclock.timers.audit", "--tags=clock"),
        ("playbooks/tune.yml", "--skip-tags=reboot"),
        ("playbooks/bake.yml", "--start-at-task=Bake the builder's files"),
        ("playbooks/revert.yml", "--step"),
    ],
)
def test_our_playbooks_run_whole_or_not_at_all(fleet, playbook, option):
    host = fleet.add("db1", clocksource_name="tsc", timer_results_dir=str(fleet.folder / "results"))
    found = host.files()
    finished = run_in_clone([BIN / "ansible-playbook", "-i", fleet.inventory, playbook, option], env=ENVIRONMENT)
    assert finished.returncode != 0 and f"{option.partition('=')[0]} would" in said(finished), finished.stdout
    assert host.files() == found


def test_every_playbook_takes_its_hosts_from_the_lookup_that_refuses_them():
    playbooks = list((ROOT / "playbooks").glob("*.yml"))
    assert playbooks and all("lookup('fleetclock.timers.targets'" in path.read_text() for path in playbooks)


def test_a_role_that_is_entered_past_its_check_changes_nothing(fleet):
    host = fleet.add("db1")
    finished = run_site(fleet, [BAKE], "--start-at-task", "Bake the builder's files")
    assert finished.returncode != 0 and "has skipped the check of the settings" in said(finished), finished.stdout
    assert not is_baked(host)


def test_a_failed_check_cannot_be_ignored(fleet):
    hosts = [fleet.add("db1", clocksource_forse=True), fleet.add("db2")]
    finished = run_site(fleet, [{**BAKE, "ignore_errors": True}])
    assert "The check of the settings failed" in said(finished), finished.stdout
    assert not any(map(is_baked, hosts))


def test_hosts_are_checked_even_if_a_condition_skips_the_first(fleet):
    hosts = [fleet.add("web1"), fleet.add("db1", clocksource_forse=True), fleet.add("db2")]
    finished = run_site(fleet, [{**BAKE, "when": "inventory_hostname != 'web1'"}])
    assert "Write clocksource_force" in said(finished), finished.stdout
    assert list(map(is_baked, hosts)) == [False, False, True]


def test_a_site_may_start_before_the_role_and_select_it_by_a_tag(fleet):
    host = fleet.add("db1")
    tasks = [{"fail": {}, "tags": "clock"}, {"name": "Mine", "debug": {}, "tags": "clock"}, {**BAKE, "tags": "clock"}]
    finished = run_site(fleet, tasks, "--start-at-task", "Mine", "--tags", "clock", "--skip-tags", "other")
    assert finished.returncode == 0 and is_baked(host), finished.stdout
