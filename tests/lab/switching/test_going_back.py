"""Whatever goes wrong, and after compare, the guest is as it was."""

import json

import pytest

from lab.inventory import write_inventory
from tests.support.fake_hosts import ENVIRONMENT, FakeFleet, said, wait_until
from tests.support.killing import killed_afterwards
from tests.support.lab import CLOCKSOURCE, current_source, offered_sources
from tests.support.playbooks import playbook_command, run_playbook
from tests.support.tuning import SMOKE, SOAK, boot_files, source, succeed

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def left_as_found(guest, host):
    found = source(host), offered_sources(guest), boot_files(host)
    yield
    assert (source(host), offered_sources(guest), boot_files(host)) == found
    wait_until(lambda: "fleetclock" not in host.check_output("systemctl list-units --all"))


def test_compare_measures_every_source_and_proves_the_paths(inventory, tmp_path):
    result = succeed("compare", inventory, **SMOKE, timer_results_dir=tmp_path, clocksource_compare="all")
    record = json.loads((tmp_path / "run/hosts/grub.json").read_text())
    rows = [row for row in record["measurements"] if (row["benchmark"], row["threads"]) == ("gettimeofday", 1)]
    assert {row["clocksource"]: row["path"] for row in rows} == {"tsc": "vdso", "hpet": "syscall", "acpi_pm": "syscall"}
    assert record["host"]["clocksource"]["current"] == "tsc"
    assert "x slower" in result.stdout


@pytest.mark.parametrize("playbook", ["tune", "compare"])
def test_the_guest_goes_back_when_the_controller_is_killed(guest, host, inventory, tmp_path, playbook):
    variables = {"clocksource_name": "hpet", "clocksource_compare": ["hpet"], "clocksource_rollback_seconds": 20}
    command = playbook_command(playbook, "-i", inventory, **SMOKE, timer_results_dir=tmp_path, **variables)
    with killed_afterwards(command):
        wait_until(lambda: current_source(guest) == "hpet", 300, pause=1)
    assert "fleetclock-rollback-" in host.check_output("systemctl list-units --type=service --state=running")
    assert source(host) == "hpet"
    wait_until(lambda: current_source(guest) == "tsc", 120, pause=1)


def test_a_failing_health_command_persists_nothing_and_stops_the_later_batches(guest, tmp_path):
    health = f"echo {{{{ inventory_hostname }}}} >> /tmp/asked; grep -q tsc {CLOCKSOURCE}/current_clocksource"
    inventory = write_inventory(tmp_path / "hosts.yml", {"a1": guest}, {"a1": {"clocksource_health_command": health}})
    others = FakeFleet(tmp_path / "others")
    _canary_of_its_kind, later = others.add("b1"), others.add("b2")

    inventories = "-i", inventory, "-i", others.inventory
    result = run_playbook("tune", *inventories, env=ENVIRONMENT, **SOAK, clocksource_name="hpet")

    assert result.returncode == 2
    assert "failed 3 times: exit status 1. Rolled back to tsc" in said(result)
    # Before the switch, three times on hpet, and once more after the rollback.
    assert guest.run("cat /tmp/asked").stdout.split() == ["a1"] * 5
    assert later.source == "tsc" and "1 remaining" in said(result)
