"""How runs that share a ledger know whether another is still going.

A process id means nothing in another container, a lock is not given by every shared folder, and controllers' clocks
differ. So a run keeps a file growing, and one whose file has stopped growing has ended.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterable

from ...module_utils.system.atomic import new_file

RENEW_SECONDS = 1
# A run that renews nothing for this long has ended.
SILENCE_SECONDS = 20
_STALE_SECONDS = 86400


class Lease:
    def __init__(self, folder: Path, run: str) -> None:
        self.run, self._path = run, folder / f"{run}.lease"

    def take(self) -> None:
        """If this fails, so does the first write to the ledger, which a run with nothing to change never makes."""
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with new_file(self._path, 0o644, sync=False) as file:
                os.fchmod(file.fileno(), 0o644)

    def renew(self) -> None:
        """A lease that was released, or taken away, stays so."""
        with suppress(OSError), open(os.open(self._path, os.O_WRONLY | os.O_APPEND), "wb") as file:
            file.write(b".")

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def size(self) -> int | None:
        """None if it is not held. The file is opened, since NFS may answer a stat from its cache."""
        try:
            with self._path.open("rb") as file:
                return file.seek(0, os.SEEK_END)
        except (FileNotFoundError, NotADirectoryError):
            return None


def silent_runs(folder: Path, runs: Iterable[str]) -> list[str]:
    """Those of the runs that hold a lease and no longer renew it. It returns as soon as all others have."""
    leases = [Lease(folder, run) for run in runs]
    silent = {lease: size for lease in leases if (size := lease.size()) is not None}
    deadline = time.monotonic() + SILENCE_SECONDS
    while silent and time.monotonic() < deadline:
        time.sleep(0.1)
        silent = {lease: size for lease, size in silent.items() if lease.size() == size}
    return [lease.run for lease in silent]


def remove_stale(folder: Path) -> None:
    """Clears away the leases of runs that were killed with their whole container."""
    for path in folder.glob("*.lease"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                path.unlink()
