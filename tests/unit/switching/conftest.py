import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System

from tests.support.fake_hosts import FakeHost


@pytest.fixture
def host(tmp_path):
    return FakeHost.create(tmp_path)


@pytest.fixture
def system(host):
    """Called anew for each step, as the module does."""
    return lambda: System(host.root)
