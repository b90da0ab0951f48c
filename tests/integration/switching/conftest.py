import pytest

from tests.support.fake_hosts import FakeFleet


@pytest.fixture
def fleet(tmp_path):
    return FakeFleet(tmp_path)
