import pytest

from tests.support.workloads import Workloads


@pytest.fixture(scope="session")
def workloads(tmp_path_factory):
    return Workloads(tmp_path_factory.mktemp("workloads"))
