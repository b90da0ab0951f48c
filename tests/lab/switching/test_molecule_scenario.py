import pytest

from lab import images
from tests.support.molecule import run_scenario

pytestmark = pytest.mark.slow


def test_tune_lasts_through_a_reboot(tmp_path):
    # The first build of the image must not count against the scenario's time limit.
    images.image("grub")
    finished = run_scenario("lab", tmp_path)
    assert finished.returncode == 0, finished.stdout
    assert "3 passed" in finished.stdout
