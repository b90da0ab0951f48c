import uuid

import pytest
from hypothesis import settings

# The same examples on every run, and no deadline: a busy machine must not fail a test.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_ledger(tmp_path_factory, monkeypatch):
    """A host that one test leaves open must not stop another's rollout."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex))
