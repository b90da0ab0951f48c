"""What a launch will start, worked out from its settings before anything is started."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Callable, NamedTuple

from ...module_utils.errors import FleetclockError
from ..settings.values import setting_of
from .provider import Cell, Provider, Variables


class LaunchSettings(NamedTuple):
    """Each field is the variable timer_launch_<field>."""

    provider: str
    image: str
    types: list[str]
    incumbent_image: str
    incumbent_type: str
    count: int  # type: ignore[assignment]
    max_instances: int
    minutes: int
    region: str
    subnet: str
    security_groups: list[str]
    public_address: bool
    host_vars: Variables


SETTINGS = [f"timer_launch_{field}" for field in LaunchSettings._fields]


def read_settings(variable: Callable[[str], object]) -> LaunchSettings:
    return LaunchSettings(*(setting_of(name, "this run", variable) for name in SETTINGS))


class Plan(NamedTuple):
    # Each candidate, and the cell that it is held against.
    candidates: dict[Cell, Cell | None]
    # The inventory names of each cell's instances, for incumbents too.
    names: dict[Cell, list[str]]
    # Why a cell cannot be launched.
    obstacles: dict[Cell, str]

    def turns(self, *, one_at_a_time: bool) -> list[dict[Cell, list[str]]]:
        """The groups of instances that run together."""
        possible = {cell: names for cell, names in self.names.items() if cell not in self.obstacles}
        if one_at_a_time:
            return [{cell: [name]} for cell, names in possible.items() for name in names]
        return [possible] if possible else []


def make_plan(settings: LaunchSettings, provider: Provider) -> Plan:
    if not settings.image or not settings.types:
        raise FleetclockError("Name the image in timer_launch_image, and the instance types in timer_launch_types.")
    image = _image(settings.image, provider)
    old_image = _image(settings.incumbent_image, provider) if settings.incumbent_image else image
    candidates: dict[Cell, Cell | None] = {}
    for instance_type in settings.types:
        cell, incumbent = Cell(image, instance_type), Cell(old_image, settings.incumbent_type or instance_type)
        candidates[cell] = None if incumbent == cell else incumbent

    names = {}
    for cell in (*candidates, *filter(None, candidates.values())):
        stem = cell.instance_type if cell in candidates else f"incumbent_{cell.instance_type}"
        names[cell] = [f"{stem}_{number}" for number in range(1, settings.count + 1)]
    total = len(names) * settings.count
    if total > settings.max_instances:
        raise FleetclockError(
            f"This would launch {total} instances, and timer_launch_max_instances is {settings.max_instances}. "
            "Name fewer types, or raise it."
        )
    obstacles = {cell: why for cell in names if (why := provider.obstacle(cell))}
    return Plan(candidates, names, obstacles)


def _image(given: str, provider: Provider) -> str:
    """The image itself, or that of the last build in Packer's manifest."""
    if not given.lower().endswith(".json"):
        return given
    try:
        manifest = json.loads(Path(given).expanduser().read_bytes())
        # Packer adds to the file, so it also lists the builds of earlier runs.
        builds = [build for build in manifest["builds"] if build["packer_run_uuid"] == manifest["last_run_uuid"]]
        artifacts = [(str(one["artifact_id"]), [str(file["name"]) for file in one["files"] or ()]) for one in builds]
    except OSError as error:
        raise FleetclockError(f"Cannot read Packer's manifest {given}: {error.strerror}. Bake the image.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise FleetclockError(f"{given} is not a manifest of Packer's. Name one that is, or the image.") from error
    if len(artifacts) != 1:
        raise FleetclockError(f"The last run in {given} built {len(artifacts)} images. Name the image itself.")
    return provider.image_in(*artifacts[0])
