import pytest

from tests.lab.matrix.steps import round_trip

pytestmark = pytest.mark.slow
GUEST = "xen"


def test_round_trip_with_a_trial_boot(guest, inventory):
    round_trip(guest, inventory, "tsc", trial=True)
