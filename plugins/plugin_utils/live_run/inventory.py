"""What the inventory knows about a host that the host itself may not."""

from __future__ import annotations

from typing import Any, Callable, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import Declared, HostFacts
from ..settings.values import checked, setting_of

# Our own variable comes first; the others are set by the aws_ec2 inventory plugin, with and without a prefix.
_VARIABLES = {
    "instance_type": ("timer_results_instance_type", "instance_type", "ec2_instance_type"),
    "instance_id": ("timer_results_instance_id", "instance_id", "ec2_instance_id"),
    "image": ("timer_results_image", "image_id", "ec2_image_id"),
}


def inventory_facts(variable: Callable[[str], Any]) -> HostFacts:
    """`variable` gives the value of one of the host's variables, or None."""
    found = {fact: next(filter(None, map(variable, names)), None) for fact, names in _VARIABLES.items()}
    facts = cast(HostFacts, {fact: str(value) for fact, value in found.items() if value})
    if labels := variable("timer_results_host_labels"):
        facts["labels"] = checked("timer_results_host_labels", labels)
    return facts


def declared_state(host: str, variable: Callable[[str], Any]) -> Declared:
    """What the host's variables ask of tune. A mistake in them is recorded, and costs the host no measurement."""
    try:
        name = setting_of("clocksource_name", host, variable)
        state = setting_of("clocksource_state", host, variable)
        persist = setting_of("clocksource_persist", host, variable)
    except FleetclockError as error:
        return {"problem": str(error)}
    declared: Declared = {}
    if name and name != "auto":
        declared["clocksource"] = name
    if state != "present":
        declared["state"] = state
    if persist != "cmdline":
        declared["persist"] = persist
    return declared
