import pytest

from tests.support.censuses import build_service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    return build_service(tmp_path_factory.mktemp("service"))
