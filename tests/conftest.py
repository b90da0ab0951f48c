import uuid

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings import judging
from hypothesis import settings

# The same examples on every run, and no deadline: a busy machine must not fail a test.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_ledger(tmp_path_factory, monkeypatch):
    """A host that one test leaves open must not stop another's rollout."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex))


@pytest.fixture(autouse=True)
def crashing_rules_fail(monkeypatch):
    """In the product, a rule that crashes becomes a finding, which a test could overlook."""

    def reraise(_what, error):
        raise error

    monkeypatch.setattr(judging, "_failure", reraise)


def pytest_collection_modifyitems(items):
    """Puts the longest tests first, so that no worker is left to finish one alone."""
    items.sort(key=lambda item: item.get_closest_marker("early") is None)
