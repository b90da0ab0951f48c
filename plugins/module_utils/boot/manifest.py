"""What `bake` says about itself in an image. It holds no date and nothing of the builder, so a bake is repeatable."""

from __future__ import annotations

import json

from ..errors import FleetclockError
from ..records.audit import Baked
from .files.root import Root

PATH = "/etc/fleetclock/image.json"
FORMAT = 1


def text(name: str, method: str, tool_version: str) -> str:
    return (
        json.dumps({"format": FORMAT, **Baked(clocksource=name, method=method, tool_version=tool_version)}, indent=1)
        + "\n"
    )


def read(root: Root) -> Baked | None:
    """None unless there is a manifest that this release can read. Nothing but messages depends on it."""
    try:
        fields = json.loads((root.read(PATH, limit=65536) or "").lstrip("\ufeff"))
        baked = Baked(
            clocksource=str(fields["clocksource"]),
            method=str(fields["method"]),
            tool_version=str(fields["tool_version"]),
        )
        return baked if fields["format"] == FORMAT else None
    except (FleetclockError, ValueError, KeyError, TypeError, RecursionError):
        return None
