"""Remembers which source a host ran before it was first tuned, for `revert`."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import FleetclockError
from .sysfs import Choice

PATH = "var/lib/fleetclock/running.json"
FORMAT = 1


class UndoRecord(NamedTuple):
    original: Choice
    chosen: str
    boot_id: str


def read(root: Path) -> UndoRecord | None:
    path = root / PATH
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != FORMAT:
            raise FleetclockError(f"{path} comes from a newer release of fleetclock. Use that release.")
        return UndoRecord(Choice(**fields["original"]), fields["chosen"], fields["boot_id"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FleetclockError(
            f"Cannot read {path} ({error}). If you remove it, revert will leave the choice of source to the kernel."
        ) from error


def write(root: Path, record: UndoRecord) -> None:
    path = root / PATH
    draft = path.with_suffix(".new")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w") as stream:
            json.dump({"format": FORMAT, **record._asdict(), "original": record.original._asdict()}, stream)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise FleetclockError(f"Cannot write {path}: {error.strerror}. Make room there, then try again.") from error


def remove(root: Path) -> None:
    path = root / PATH
    path.unlink(missing_ok=True)
    path.with_suffix(".new").unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()
