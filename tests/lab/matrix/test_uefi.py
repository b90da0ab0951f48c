import pytest

from tests.lab.matrix.steps import round_trip

pytestmark = pytest.mark.slow
GUEST = "uefi"


def test_it_boots_from_a_systemd_boot_entry(guest):
    assert "systemd-boot" in guest.run("tr -d '\\0' </sys/firmware/efi/efivars/LoaderInfo-*").stdout
    options = guest.run("sed -n 's/^options *//p' /boot/efi/loader/entries/*.conf").stdout
    assert "root=UUID=" in options
    assert guest.run("cat /proc/cmdline").stdout.endswith(options)


def test_round_trip_with_a_trial_boot(guest, inventory):
    round_trip(guest, inventory, "hpet", trial=True)
