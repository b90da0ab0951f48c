"""The one guest that `make test` boots. The rest of this folder is slow."""

from tests.support.fake_hosts import said
from tests.support.lab import CLOCKSOURCE, current_source
from tests.support.playbooks import run_playbook
from tests.support.tuning import SOAK, boot_files, booted_with, succeed

# It notes each source that it is asked about, and fails on acpi_pm.
HEALTH = {
    "clocksource_health_command": f"tee -a /root/seen <{CLOCKSOURCE}/current_clocksource | grep -qv acpi_pm",
    "clocksource_health_attempts": 1,
}


def test_a_rollback_a_tune_with_a_trial_boot_and_a_revert(guest, host, inventory):
    original, files, arguments = current_source(guest), boot_files(host), booted_with(host)

    ill = run_playbook("tune", "-i", inventory, **SOAK, **HEALTH, clocksource_name="acpi_pm")
    assert ill.returncode == 2, ill.stdout
    assert f"Rolled back to {original}" in said(ill)
    assert guest.run("cat /root/seen").stdout.split()[:2] == [original, "acpi_pm"]
    assert (current_source(guest), boot_files(host)) == (original, files)

    succeed("tune", inventory, **HEALTH, clocksource_name="hpet", clocksource_reboot=True)
    assert current_source(guest) == "hpet"
    assert booted_with(host) == sorted([*arguments, "clocksource=hpet", "fleetclock.trial=hpet"])
    menu = guest.run("cat /boot/grub/grub.cfg").stdout
    assert "clocksource=hpet" in menu
    assert "fleetclock.trial" not in menu

    succeed("revert", inventory)
    assert (current_source(guest), boot_files(host)) == (original, files)
