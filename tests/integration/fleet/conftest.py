from types import SimpleNamespace

import pytest

from tests.support.replay import replaying
from tests.support.sshd import Sshd


@pytest.fixture(scope="package")
def fleet(tmp_path_factory):
    """An sshd whose hosts replay one real smoke run, and the variables that make them do so."""
    folder = tmp_path_factory.mktemp("fleet")
    variables, environment = replaying(folder, "smoke")
    with Sshd(folder / "sshd", environment) as sshd:
        yield SimpleNamespace(sshd=sshd, variables=variables, folder=folder)
