"""The lab as a provider. An image is a disk's file, a type is a kind of guest, and an instance is a folder."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.system.process import run_program
from ..collection import ROOT
from ..runs.files import write_atomically
from .provider import Cell, Owned, Tags, Variables

_TAGS = "tags.json"
# A first start also builds what the guest needs.
_START_SECONDS, _SECONDS = 3600, 300


class Lab:
    takes_turns = True

    def __init__(self) -> None:
        if not (ROOT / "lab").is_dir():
            raise FleetclockError("An installed collection has no lab. Run this in a clone of fleetclock.")
        self.made: list[Owned] = []
        self._folder = Path(os.environ.get("FLEETCLOCK_LAB_DIR") or ROOT / ".cache/lab").absolute() / "launched"

    def image_in(self, artifact: str, files: Sequence[str]) -> str:
        if len(files) != 1:
            raise FleetclockError(f"Packer built {artifact}, which is not one disk. Name the disk's file.")
        return os.path.relpath(files[0])

    def obstacle(self, cell: Cell) -> str | None:
        if not Path(cell.image).expanduser().is_file():
            raise FleetclockError(f"{cell.image} is not a file. Name a raw or qcow2 disk, or Packer's manifest.")
        try:
            self._lab("none", "status", cell.instance_type)
        except FleetclockError as error:
            return str(error)
        return None

    def launch(self, cell: Cell, names: Sequence[str], tags: Tags) -> list[str]:
        ids = [f"{tags.launch}-{name}" for name in names]
        for instance_id in ids:
            write_atomically(self._folder / instance_id / _TAGS, json.dumps(tags._asdict()))
            self.made.append(Owned("guest", instance_id, tags))
            lifetime = max(1, tags.expires - int(time.time()))
            limits = [f"--owner={os.getpid()}", f"--lifetime={lifetime}"]
            image = Path(cell.image).expanduser().absolute()
            self._lab(instance_id, "up", cell.instance_type, f"--image={image}", *limits, seconds=_START_SECONDS)
        return ids

    def connection(self, instance_id: str) -> Variables:
        [variables] = json.loads(self._lab(instance_id, "inventory"))["_meta"]["hostvars"].values()
        return dict(variables)

    def proof(self, instance_id: str) -> str:
        return "grep -qs ' fleetclock-lab$' /root/.ssh/authorized_keys"

    def owned(self) -> list[Owned]:
        found = []
        for path in sorted(self._folder.glob(f"*/{_TAGS}")):
            try:
                found.append(Owned("guest", path.parent.name, Tags(**json.loads(path.read_bytes()))))
            except (OSError, ValueError, TypeError):
                continue
        return found

    def remove(self, thing: Owned) -> None:
        self._lab(thing.id, "reset")
        shutil.rmtree(self._folder / thing.id, ignore_errors=True)

    def _lab(self, instance_id: str, *words: str, seconds: int = _SECONDS) -> str:
        command = [sys.executable, "-m", "lab", f"--folder={self._folder / instance_id}", *words]
        return run_program(command, seconds=seconds, name="The lab", env={"PYTHONPATH": str(ROOT)})
