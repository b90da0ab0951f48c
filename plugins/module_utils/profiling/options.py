"""What the operator asks of a profile. The names are the role's variables without their prefix."""

from __future__ import annotations

import re
from typing import Any, Mapping

PREFIX = "timer_profile_"
OPTIONS: dict[str, dict[str, Any]] = {
    "pid": {"type": "int", "default": 0},
    "unit": {"type": "str", "default": ""},
    "seconds": {"type": "int", "default": 30},
    "hertz": {"type": "int", "default": 99},
    "max_mib": {"type": "int", "default": 128},
    "stacks": {"type": "str", "default": "auto", "choices": ["auto", "fp", "dwarf"]},
    "jvm_attach": {"type": "bool", "default": False},
}
_RANGES = {"pid": (0, 2**22), "seconds": (1, 600), "hertz": (1, 999), "max_mib": (1, 4096)}
_UNIT = re.compile(r"[A-Za-z0-9:_.@\\-]{0,255}")


def problems(options: Mapping[str, Any]) -> list[str]:
    found = [
        f"{PREFIX}{name} must be from {least} to {most}"
        for name, (least, most) in _RANGES.items()
        if not least <= options[name] <= most
    ]
    if options["pid"] and options["unit"]:
        found.append(f"{PREFIX}pid and {PREFIX}unit are both set, and only one can be")
    if not _UNIT.fullmatch(options["unit"]):
        found.append(f"{PREFIX}unit must be the name of one systemd unit, such as cassandra.service")
    return found
