"""The controller's copy of each open host's mark, since a host that is down cannot say that it is."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.mark import Mark
from ...module_utils.system import durable
from ...module_utils.system.tree import Tree

FORMAT = 1
_STATES = {
    "changing": "in the middle of a change",
    "drained": "drained",
    "on_trial": "drained and on its trial boot",
    "held": "as a canary whose hold has not ended",
    "failed": "failed",
}


class Owner(NamedTuple):
    """An ansible-playbook process. Its id alone could have been given to another process since."""

    pid: int
    born: str

    @classmethod
    def of(cls, pid: int) -> Owner:
        machine = Tree(Path("/"))
        fields = machine.text(f"/proc/{pid}/stat").rpartition(")")[2].split()
        running = fields and fields[0] != "Z"
        return cls(pid, f"{machine.boot_id()} {fields[19]}" if running else "")

    @property
    def alive(self) -> bool:
        return bool(self.born) and self == Owner.of(self.pid)


class Entry(NamedTuple):
    path: Path
    host: str
    address: str
    inventory: list[str]
    owner: Owner
    mark: Mark


class Ledger:
    """One file for each open host. `address_of` gives a host's address, or None if the inventory lacks the host."""

    def __init__(
        self, folder: str, inventory: Sequence[str], owner: Owner, address_of: Callable[[str], str | None]
    ) -> None:
        state_home = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        self._folder = Path(folder or f"{state_home}/fleetclock/rollouts").expanduser()
        self._inventory, self._owner, self._address_of = sorted(inventory), owner, address_of

    def entries(self) -> list[Entry]:
        """Those of this fleet: written under this inventory, or for a host that it has at the same address."""
        try:
            paths = sorted(path for path in self._folder.iterdir() if path.suffix == ".json")
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise FleetclockError(
                f"Cannot read {self._folder}: {error.strerror}. Set clocksource_ledger_dir."
            ) from None
        found = filter(None, map(_read, paths))
        return [one for one in found if one.inventory == self._inventory or one.address == self._address_of(one.host)]

    def entry(self, host: str) -> Entry | None:
        return next((one for one in self.entries() if one.host == host), None)

    def write(self, host: str, mark: Mark) -> None:
        key = json.dumps([self._inventory, host]).encode()
        path = self._folder / f"{hashlib.sha256(key).hexdigest()[:32]}.json"
        who = {"host": host, "address": self._address_of(host), "inventory": self._inventory, "owner": self._owner}
        try:
            durable.write(path, {"format": FORMAT, **who, "mark": mark._asdict()}, mode=0o600)
        except FleetclockError as error:
            raise FleetclockError(
                f"The controller cannot record which hosts are open. {error} Or set clocksource_ledger_dir."
            ) from error
        self.clear(host, but=path)

    def clear(self, host: str, but: Path | None = None) -> None:
        for one in self.entries():
            if one.host == host and one.path != but:
                try:
                    one.path.unlink(missing_ok=True)
                except OSError as error:
                    raise FleetclockError(f"Cannot remove {one.path}: {error.strerror}.") from error

    def in_other_hands(self, entry: Entry) -> str | None:
        """Says so if the run that wrote the entry is still going."""
        if entry.owner == self._owner or not entry.owner.alive:
            return None
        return f"Another run (process {entry.owner.pid}) is changing {entry.host}. Wait for it to end."

    def require_no_other_drain(self) -> None:
        """Once a run has started, a drained host that it does not own is the work of a run beside it."""
        for one in self.entries():
            if one.mark.drained and one.owner != self._owner:
                story = self.in_other_hands(one) or f"{left(one.host, one.mark)}. Run this again."
                raise FleetclockError(f"{story} This host was not drained.")

    def open_elsewhere(self, batch: Sequence[str], written_off: Sequence[str]) -> list[str]:
        """A sentence for each open host that this run cannot visit."""
        dealt_with = {*batch, *written_off}
        return [
            self.in_other_hands(one)
            or f"{left(one.host, one.mark)}, and it is not among this run's hosts. {ways_out(one.host, 'Include it')}"
            for one in self.entries()
            if one.host not in dealt_with
        ]


def left(host: str, mark: Mark) -> str:
    drained = " and drained" if mark.drained and mark.state not in ("drained", "on_trial") else ""
    return f"An earlier {mark.goal} left {host} {_STATES[mark.state]}{drained}"


def ways_out(host: str, mend: str) -> str:
    option = shlex.quote(f"clocksource_write_off={host}")
    return (
        f"{mend} and run this again, which finishes what is open. If it is gone for good, or you have seen to it "
        f"yourself, write it off with -e {option}, and leave it out with --limit if need be."
    )


def _read(path: Path) -> Entry | None:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != FORMAT:
            raise FleetclockError(f"{path} comes from a newer release of fleetclock. Use that release.")
        who = (fields["host"], fields["address"], fields["inventory"], Owner(*fields["owner"]))
        return Entry(path, *who, Mark(**fields["mark"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FleetclockError(
            f"Cannot read {path} ({error}), which names a host that a rollout left open. Check that your hosts are "
            "in service, then remove that file."
        ) from error
