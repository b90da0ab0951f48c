"""The seam between a launch and what it starts its instances on: EC2 or the lab."""

from __future__ import annotations

from typing import NamedTuple, Protocol, Sequence

Variables = dict[str, object]


class Cell(NamedTuple):
    """One row of the final table."""

    image: str
    instance_type: str


class Tags(NamedTuple):
    """What marks everything that a launch makes, from the moment that it is made."""

    # Random, since two pipelines can have runs of one name.
    launch: str
    run: str
    # Seconds since 1970.
    expires: int


class Owned(NamedTuple):
    """An instance or a key that a launch has made, and that is still there."""

    kind: str
    id: str
    tags: Tags


class Provider(Protocol):
    """Every method raises FleetclockError when it fails."""

    # Whether its instances would disturb each other, and so must run one at a time.
    takes_turns: bool
    # What this object has made. A cloud's own list can lag behind.
    made: list[Owned]

    def image_in(self, artifact: str, files: Sequence[str]) -> str:
        """The image of a build in Packer's manifest."""

    def obstacle(self, cell: Cell) -> str | None:
        """Why that type cannot run that image, if it cannot. It raises for a mistake that is not the type's."""

    def launch(self, cell: Cell, names: Sequence[str], tags: Tags) -> list[str]:
        """Starts an instance for each name, and returns their ids."""

    def connection(self, instance_id: str) -> Variables:
        """Waits until the instance has an address, and returns the variables with which Ansible reaches it."""

    def proof(self, instance_id: str) -> str:
        """A shell command that succeeds on that instance. Its address may lead to another machine."""

    def owned(self) -> list[Owned]:
        """What any launch has made and not removed. Never anything else, whatever its tags say."""

    def remove(self, thing: Owned) -> None:
        """Terminates an instance or deletes a key. To do so twice is harmless."""
