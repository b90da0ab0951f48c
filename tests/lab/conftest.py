import pytest

from lab.inventory import write_inventory
from tests.support import lab

pytest.register_assert_rewrite("tests.lab.matrix.steps")


@pytest.fixture(scope="module")
def guest(request, tmp_path_factory):
    """The guest that the module names in GUEST, or else grub, on a fresh disk for each module."""
    with lab.running(getattr(request.module, "GUEST", "grub"), tmp_path_factory.mktemp("lab")) as booted:
        yield booted


@pytest.fixture
def host(guest):
    return lab.testinfra_host(guest)


@pytest.fixture
def inventory(guest, tmp_path):
    return write_inventory(tmp_path / "inventory.yml", {guest.name: guest})
