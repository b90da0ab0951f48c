"""Remembers which source a host ran before it was first tuned, for `revert`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from ..errors import FleetclockError
from ..kernel.sysfs import Choice
from ..system import durable
from . import identity

PATH = "var/lib/fleetclock/running.json"
FORMAT = 1


class UndoRecord(NamedTuple):
    original: Choice
    chosen: str
    boot_id: str


def read(root: Path) -> UndoRecord | None:
    """None if there is no record, or if it is that of the machine from which this one was cloned."""
    path = root / PATH
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != FORMAT:
            raise FleetclockError(f"{path} comes from a newer release of fleetclock. Use that release.")
        if identity.is_inherited(root, fields.get("machine")):
            return None
        return UndoRecord(Choice(**fields["original"]), fields["chosen"], fields["boot_id"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FleetclockError(
            f"Cannot read {path} ({error}). If you remove it, revert will leave the choice of source to the kernel."
        ) from error


def write(root: Path, record: UndoRecord) -> None:
    fields = {**record._asdict(), "original": record.original._asdict()}
    durable.write(root / PATH, {"format": FORMAT, "machine": identity.machine_id(root), **fields})


def remove(root: Path) -> None:
    durable.remove(root / PATH)
