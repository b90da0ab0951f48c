import pytest

from tests.lab.matrix.steps import last_choice
from tests.support.audits import audit_of
from tests.support.fake_hosts import said
from tests.support.lab import current_source
from tests.support.playbooks import run_playbook
from tests.support.tuning import succeed

pytestmark = pytest.mark.slow
GUEST = "ostree"


def booted_with(guest):
    return [word for word in guest.run("cat /proc/cmdline").stdout.split() if "ostree" not in word]


def test_the_choice_outlasts_a_reboot_and_an_update_and_is_reverted(guest, inventory, tmp_path):
    guest.run("test -e /run/ostree-booted")
    original, arguments = current_source(guest), booted_with(guest)
    assert audit_of(inventory, tmp_path)["audit"]["next_boot"]["loader"] == "ostree"
    assert "clocksource=hpet" in succeed("tune", inventory, "--check", "--diff", clocksource_name="hpet").stdout
    assert "clocksource" not in guest.run("cat /boot/loader/entries/*").stdout

    succeed("tune", inventory, clocksource_name="hpet")
    assert "changed=0" in succeed("tune", inventory, clocksource_name="hpet").stdout
    guest.power_cycle()
    assert (booted_with(guest), current_source(guest)) == ([*arguments, "clocksource=hpet"], "hpet")

    guest.run("ostree admin deploy --stage lab", timeout=600)
    refused = run_playbook("revert", "-i", inventory)
    assert refused.returncode == 2 and "an update is staged" in said(refused)
    guest.reboot()
    assert guest.run("ls /boot/loader/entries | wc -l").stdout.strip() == "2"
    assert (last_choice(guest), current_source(guest)) == ("hpet", "hpet")
    assert "seems not" not in succeed("tune", inventory, clocksource_name="acpi_pm").stdout

    succeed("revert", inventory, clocksource_reboot=True)
    assert (booted_with(guest), current_source(guest)) == (arguments, original)
    guest.run("test ! -e /var/lib/fleetclock/boot.json")
