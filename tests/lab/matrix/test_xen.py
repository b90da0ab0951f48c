"""Xen's first domain, whose menu pins it to xen. The tests run in order."""

import pytest

from tests.lab.matrix.steps import measured, paths, round_trip
from tests.support.lab import current_source, offered_sources

pytestmark = pytest.mark.slow
GUEST = "xen"


def test_xen_is_measured_beside_tsc(guest, inventory, tmp_path):
    assert guest.run("cat /sys/hypervisor/type").stdout == "xen\n"
    assert (current_source(guest), offered_sources(guest)) == ("xen", {"tsc", "xen"})
    assert paths(measured("compare", inventory, tmp_path)) == {"xen": "syscall", "tsc": "vdso"}
    assert current_source(guest) == "xen"


def test_round_trip_to_xen_with_a_trial_boot(guest, inventory):
    guest.run("sed -i 's/ clocksource=xen//' /etc/default/grub.d/lab.cfg /boot/grub/grub.cfg")
    guest.reboot()
    assert current_source(guest) == "tsc"
    round_trip(guest, inventory, "xen", trial=True)
