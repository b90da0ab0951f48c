"""Debian's newest kernel and GRUB, with boot files laid out as Red Hat's are. The tests run in order."""

import pytest

from tests.lab.matrix.steps import assert_vvar_timers_keep_time, measured, paths, round_trip

pytestmark = pytest.mark.slow
GUEST = "bls"
# As in release 8.
MOVE_OPTIONS_TO_GRUBENV = """
grub-editenv /boot/grub2/grubenv set "kernelopts=$(cat /etc/kernel/cmdline)"
rm /etc/kernel/cmdline
sed -i 's/^options .*/options $kernelopts/' /boot/loader/entries/*.conf
"""


def test_benchmark_reads_this_kernels_data_page(inventory, tmp_path):
    record = measured("benchmark", inventory, tmp_path)
    assert int(record["host"]["kernel"].partition(".")[0]) >= 7
    assert paths(record) == {"tsc": "vdso"}
    assert_vvar_timers_keep_time(record)


def test_round_trip_with_the_options_in_the_entries(guest, host, inventory):
    assert not host.file("/boot/grub2/grub.cfg").contains("menuentry")
    round_trip(guest, inventory, "hpet", trial=True)


def test_round_trip_with_the_options_in_grubenv(guest, inventory):
    guest.run(MOVE_OPTIONS_TO_GRUBENV)
    round_trip(guest, inventory, "acpi_pm")
