"""The choice lasts through all that rewrites the boot menu, and revert takes it back."""

import pytest

from lab.inventory import write_inventory
from tests.support.fake_hosts import said
from tests.support.tuning import boot_files, booted_with, source, succeed

pytestmark = pytest.mark.slow
REINSTALL_KERNEL = "dpkg --install /root/kernel.deb"


def test_check_tune_again_and_revert_through_sudo(guest, host, tmp_path):
    inventory = write_inventory(tmp_path / "hosts.yml", {"grub": guest}, {"grub": {"ansible_user": "operator1"}})
    found = boot_files(host)
    assert any("/boot/grub/grub.cfg" in line for line in found)

    shown = said(succeed("tune", inventory, "--check", "--diff", clocksource_name="hpet"))
    assert "-tsc +hpet" in shown
    assert "quiet clocksource=hpet" in shown
    assert (source(host), boot_files(host)) == ("tsc", found)

    succeed("tune", inventory, clocksource_name="hpet")
    tuned = boot_files(host)
    assert "changed=0" in succeed("tune", inventory, clocksource_name="hpet").stdout
    assert (source(host), boot_files(host)) == ("hpet", tuned)

    succeed("revert", inventory)
    assert (source(host), boot_files(host)) == ("tsc", found)


def test_the_choice_survives_kernel_installs_and_update_grub_on_both_sides_of_a_reboot(guest, host, inventory):
    menu = host.file("/boot/grub/grub.cfg").content
    succeed("tune", inventory, clocksource_name="acpi_pm")
    for _ in range(2):
        guest.run(f"{REINSTALL_KERNEL} && update-grub", timeout=400)
        guest.reboot()
        assert (booted_with(host), source(host)) == (["clocksource=acpi_pm"], "acpi_pm")

    succeed("revert", inventory)
    assert (source(host), host.file("/boot/grub/grub.cfg").content) == ("tsc", menu)
    guest.run("update-grub")
    assert not host.file("/boot/grub/grub.cfg").contains("clocksource")


def test_a_unit_keeps_the_choice_without_the_command_line(guest, host, inventory):
    found, boot_id = boot_files(host), guest.boot_id()
    reboot = {"clocksource_reboot": True, "clocksource_force": True}
    succeed("tune", inventory, clocksource_name="acpi_pm", clocksource_persist="unit", **reboot)
    assert guest.boot_id() != boot_id
    assert (booted_with(host), source(host)) == ([], "acpi_pm")
    succeed("revert", inventory)
    assert (source(host), boot_files(host)) == ("tsc", found)
