"""A guest of a real KVM. The tests run in order."""

import pytest

from tests.lab.matrix.steps import boot_pinned_to, last_choice, measured, paths, round_trip
from tests.support.audits import audit_of
from tests.support.lab import current_source

pytestmark = pytest.mark.slow
GUEST = "kvm"


def test_the_kernel_picks_kvm_clock_and_audit_agrees(guest, inventory, tmp_path):
    assert (last_choice(guest), current_source(guest)) == (None, "kvm-clock")
    record = audit_of(inventory, tmp_path)
    assert (record["host"]["platform"], record["audit"]["path"]) == ("kvm", "vdso")
    assert (record["advice"]["action"], record["advice"]["clocksource"]) == ("keep", "kvm-clock")


def test_kvm_clock_is_measured_beside_tsc(guest, inventory, tmp_path):
    record = measured("compare", inventory, tmp_path, clocksource_compare=["tsc"])
    assert paths(record) == {"kvm-clock": "vdso", "tsc": "vdso"}
    assert current_source(guest) == "kvm-clock"


def test_round_trip_to_kvm_clock(guest, inventory):
    boot_pinned_to(guest, "tsc")
    round_trip(guest, inventory, "kvm-clock")
