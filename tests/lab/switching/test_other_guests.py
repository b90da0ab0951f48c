import json

import pytest

from lab.inventory import write_inventory
from tests.support.lab import running, testinfra_host
from tests.support.tuning import SMOKE, boot_files, booted_with, source, succeed

pytestmark = pytest.mark.slow


@pytest.fixture
def booted(request, tmp_path):
    with running(request.param, tmp_path) as guest:
        yield guest, testinfra_host(guest), write_inventory(tmp_path / "hosts.yml", {guest.name: guest})


@pytest.mark.parametrize("booted", ["uefi"], indirect=True)
def test_systemd_boot_from_trial_to_revert(booted):
    guest, host, inventory = booted
    found = boot_files(host)
    succeed("tune", inventory, clocksource_name="hpet", clocksource_reboot=True)
    assert "fleetclock.trial=hpet" in booted_with(host)
    guest.reboot()
    assert (booted_with(host), source(host)) == (["clocksource=hpet"], "hpet")
    succeed("revert", inventory)
    assert (source(host), boot_files(host)) == ("tsc", found)


@pytest.mark.parametrize("booted", ["grub"], indirect=True)
def test_a_unit_keeps_the_choice_without_the_command_line(booted):
    guest, host, inventory = booted
    found = boot_files(host)
    boot_id = guest.boot_id()
    reboot = {"clocksource_reboot": True, "clocksource_force": True}
    succeed("tune", inventory, clocksource_name="acpi_pm", clocksource_persist="unit", **reboot)
    assert guest.boot_id() != boot_id
    assert (booted_with(host), source(host)) == ([], "acpi_pm")
    succeed("revert", inventory)
    assert (source(host), boot_files(host)) == ("tsc", found)


@pytest.mark.parametrize("booted", ["xen"], indirect=True)
def test_xen_is_compared_with_tsc_and_left_for_it(booted, tmp_path):
    guest, host, inventory = booted
    original = source(host)
    succeed("compare", inventory, **SMOKE, timer_results_dir=tmp_path)
    record = json.loads((tmp_path / "run/hosts/xen.json").read_text())
    assert {row["clocksource"] for row in record["measurements"]} == {"xen", "tsc"}
    assert source(host) == original

    other = "tsc" if original == "xen" else "xen"
    succeed("tune", inventory, clocksource_name=other)
    guest.reboot()
    assert (booted_with(host), source(host)) == ([f"clocksource={other}"], other)
