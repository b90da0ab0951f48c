import pytest

from lab.inventory import write_inventory
from tests.support import lab


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """The GRUB guest, on a fresh disk for each test module."""
    with lab.running("grub", tmp_path_factory.mktemp("lab")) as booted:
        yield booted


@pytest.fixture
def host(guest):
    return lab.testinfra_host(guest)


@pytest.fixture
def inventory(guest, tmp_path):
    return write_inventory(tmp_path / "inventory.yml", {guest.name: guest})
