"""What the operator asks of a profile. The names are the role's variables without their prefix."""

from __future__ import annotations

import re
from typing import TypedDict

PREFIX = "timer_profile_"
_UNIT = re.compile(r"[A-Za-z0-9:_.@\\-]{0,255}")


class ProfileOptions(TypedDict):
    pid: int
    unit: str
    seconds: int
    hertz: int
    max_mib: int
    stacks: str
    jvm_attach: bool


def problems(options: ProfileOptions) -> list[str]:
    ranges = (
        ("pid", options["pid"], 0, 2**22),
        ("seconds", options["seconds"], 1, 600),
        ("hertz", options["hertz"], 1, 999),
        ("max_mib", options["max_mib"], 1, 4096),
    )
    found = [
        f"{PREFIX}{name} must be from {least} to {most}"
        for name, value, least, most in ranges
        if not least <= value <= most
    ]
    if options["pid"] and options["unit"]:
        found.append(f"{PREFIX}pid and {PREFIX}unit are both set, and only one can be")
    if not _UNIT.fullmatch(options["unit"]):
        found.append(f"{PREFIX}unit must be the name of one systemd unit, such as cassandra.service")
    return found
