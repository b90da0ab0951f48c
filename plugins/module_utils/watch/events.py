"""Reads the check's log of changes."""

from __future__ import annotations

import json
from datetime import datetime, timezone

from ..records.audit import WatchEvent
from ..system.tree import Tree

STATE_FOLDER = "/var/lib/fleetclock-watch"
# The check keeps 20 of each of four kinds.
_MAX_EVENTS, _MAX_CHARACTERS = 80, 400


def watch_events(tree: Tree) -> list[WatchEvent]:
    """Reads the events, oldest first. A line that is damaged is passed over."""
    lines, boot = tree.text(f"{STATE_FOLDER}/changes").splitlines()[-_MAX_EVENTS:], tree.boot_id()
    return [event for event in (_event(line, boot) for line in lines) if event]


def utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def _event(line: str, boot: str) -> WatchEvent | None:
    try:
        fields = json.loads(line)
        texts = {key: str(fields[key])[:_MAX_CHARACTERS] for key in ("event", "from", "to", "reason") if key in fields}
        event: WatchEvent = {
            "event": texts["event"],
            "time": utc(fields["time"]),
            "this_boot": fields.get("boot", "") == boot,
        }
        if "to" in texts:
            event.update({"before": texts["from"], "after": texts["to"]})
        if "reason" in texts:
            event["reason"] = texts["reason"]
        if "seconds" in fields:
            event["seconds"] = round(fields["seconds"] * 1000) / 1000
    except (ValueError, KeyError, TypeError, OverflowError, OSError, RecursionError):
        return None
    return event
