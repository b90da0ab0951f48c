"""One host's settings for a rollout."""

from __future__ import annotations

from typing import Callable, Literal, NamedTuple

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.commands import Command
from ..recording.inventory import inventory_facts
from ..settings.values import settings_of

Goal = Literal["tune", "revert", "compare", "qualify"]


class Domain(NamedTuple):
    """Hosts that may be out of service together. Rack a and zone a are two domains."""

    variable: str
    value: str


class Settings(NamedTuple):
    name: str
    persist: str
    compare: list[str]
    reboot: bool
    force: bool
    allow_local: bool
    disposable: bool
    soak_seconds: int
    rollback_seconds: int
    health: Command | None
    drain: Command | None
    undrain: Command | None
    reboot_timeout_seconds: int
    batch_max: int
    hold_seconds: int
    domain: Domain | None
    instance_type: str | None


def settings_for(goal: Goal, host: str, variable: Callable[[str], object]) -> Settings:
    given = settings_of("clocksource", host, variable)
    given["disposable"] = given["disposable"] and goal == "qualify"
    given["domain"] = None if given["disposable"] else _domain(given["failure_domain"], variable)
    given["instance_type"] = inventory_facts(variable).get("instance_type")
    given["health"] = _command(given["health_command"], given["health_timeout_seconds"], given["health_attempts"])
    for name in ("drain", "undrain"):
        given[name] = _command(given[f"{name}_command"], given["reboot_timeout_seconds"], 1)
    return Settings(**{name: given[name] for name in Settings._fields})


def _command(text: str, timeout: int, attempts: int) -> Command | None:
    return Command(text, timeout, attempts) if text.strip() else None


def _domain(name: str, variable: Callable[[str], object]) -> Domain | None:
    if not name:
        return None
    value = variable(name)
    if value in (None, ""):
        raise FleetclockError(
            f"clocksource_failure_domain names the variable {name!r}, which this host does not have. "
            "It takes the name of an inventory variable, such as rack; give every host that variable."
        )
    return Domain(name, str(value))
