import pytest

from tests.support.tuning import keep_the_tsc


@pytest.fixture(scope="module")
def guest(guest):
    keep_the_tsc(guest)
    return guest
