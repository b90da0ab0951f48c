"""What the controller remembers between runs: each open host's mark, since a host that is down cannot say that it is,
and the kinds of host that have passed a canary."""

from __future__ import annotations

import hashlib
import heapq
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.mark import Mark
from ...module_utils.system import durable
from .lease import Lease
from .machine import Kind, OpenHost

FORMAT = 2
# After this long, a kind of host needs a canary again.
PROOF_DAYS = 30
_SAMPLE_SIZE = 64
_STATES = {
    "changing": "in the middle of a change",
    "drained": "drained",
    "on_trial": "drained and on its trial boot",
    "held": "as a canary whose hold has not ended",
    "owes_boot": "without the reboot that was asked for",
    "failed": "failed",
}


class Fleet(NamedTuple):
    """The hosts beside which a record was written. An inventory's path alone does not tell one fleet from another."""

    # A digest of the name and address of each host of the inventory.
    hosts: Sequence[str] = ()
    # By name, the identity of each machine that the run reached.
    machines: Mapping[str, str] = {}
    inventory: Sequence[str] = ()

    def sample(self) -> Fleet:
        """Enough to know the fleet again, however large it is."""
        names = heapq.nsmallest(_SAMPLE_SIZE, self.machines, key=lambda name: self.machines[name])
        machines = {name: self.machines[name] for name in names}
        return Fleet(heapq.nsmallest(_SAMPLE_SIZE, self.hosts), machines, self.inventory)

    def resembles(self, other: Fleet) -> bool:
        """A machine in common says yes. Else a name that stands for two machines says no. Else the hosts decide."""
        if not set(other.machines.values()).isdisjoint(self.machines.values()):
            return True
        if any(name in self.machines for name in other.machines):
            return False
        return not set(other.hosts).isdisjoint(self.hosts)


class Who(NamedTuple):
    name: str
    address: str
    # None where the machine has no id, and in version 1.
    machine: str | None


class LedgerEntry(NamedTuple):
    path: Path
    who: Who
    fleet: Fleet
    # The run that wrote it. Version 1 names none.
    run: str | None
    mark: Mark


def ledger_folder(setting: str) -> Path:
    state_home = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return Path(setting or f"{state_home}/fleetclock/rollouts").expanduser().absolute()


def host_digest(name: str, address: str) -> str:
    return _digest([name, address])[:16]


class Ledger:
    """One run's view of a folder that all runs and fleets may share. `ended` are runs whose lease has lapsed."""

    def __init__(self, folder: Path, run: str, fleet: Fleet, ended: Sequence[str] = ()) -> None:
        self.folder, self._run, self._fleet, self._ended = folder, run, fleet, ended

    def entries(self, unreadable: list[str] | None = None) -> list[LedgerEntry]:
        """Those of all fleets. A sentence is added to `unreadable` for each file that could be one."""
        problems = [] if unreadable is None else unreadable
        try:
            paths = sorted(path for path in self.folder.iterdir() if path.suffix == ".json")
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            problems.append(f"Cannot read {self.folder}: {error.strerror}. Set clocksource_ledger_dir.")
            return []
        entries = []
        for path in paths:
            try:
                entries.append(_entry(path, json.loads(path.read_bytes())))
            except FileNotFoundError:
                continue
            except (OSError, ValueError, KeyError, TypeError) as error:
                problems.append(
                    f"Cannot read {path} ({error}), which names a host that a rollout left open. Check that your "
                    "hosts are in service, then remove that file."
                )
        return entries

    def is_ours(self, entry: LedgerEntry) -> bool:
        """Whether the entry is of this fleet."""
        if entry.run is None and entry.fleet.inventory == self._fleet.inventory:
            return True
        return self._fleet.resembles(entry.fleet)

    def entry_of(self, who: Who, *, has_mark: bool) -> LedgerEntry | None:
        """That of a machine that has answered, under whatever name it had then."""
        found = []
        for entry in self.entries():
            if who.machine and entry.who.machine:
                # Careless clones share an identity, so something else must agree too.
                agrees = has_mark or entry.who.name == who.name or entry.who.address == who.address
                matches = agrees and entry.who.machine == who.machine
            else:
                matches = entry.who.name == who.name and self.is_ours(entry)
            if matches:
                found.append(entry)
        return min(found, key=lambda entry: entry.who.name != who.name, default=None)

    def path_of(self, who: Who) -> Path:
        return self.folder / f"{_digest([*who, who.machine or self._fleet.inventory])}.json"

    def write(self, who: Who, mark: Mark, fleet: Fleet | None = None) -> None:
        """`fleet` stands in until this run has learnt its own machines."""
        known = self._fleet if self._fleet.machines or fleet is None else fleet
        # The error may quote a command's output, and every operator may read this.
        fields = {**who._asdict(), "run": self._run, "mark": mark._replace(error=None)._asdict()}
        try:
            self._store(self.path_of(who), fields, known)
        except FleetclockError as error:
            raise FleetclockError(
                f"The controller cannot record which hosts are open. {error} Or set clocksource_ledger_dir."
            ) from error

    def remove(self, path: Path) -> None:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise FleetclockError(f"Cannot remove {path}: {error.strerror}.") from error

    def in_other_hands(self, entry: LedgerEntry) -> str | None:
        """Says so if the run that wrote the entry is still going."""
        if entry.run is None or entry.run in (self._run, *self._ended):
            return None
        if Lease(self.folder, entry.run).size() is None:
            return None
        return f"Another run is changing {entry.who.name}. Wait for it to end."

    def require_no_other_drain(self) -> None:
        """Once a run has started, a drained host that it does not own is the work of a run beside it."""
        if Lease(self.folder, self._run).size() is None:
            raise FleetclockError(
                f"This run has lost its lease in {self.folder}: it stood still, and another run took it for ended. "
                "This host was not drained."
            )
        for entry in self.entries():
            if entry.mark.drained and entry.run != self._run and self.is_ours(entry):
                story = self.in_other_hands(entry) or f"{left(entry.who.name, entry.mark)}. Run this again."
                raise FleetclockError(f"{story} This host was not drained.")

    def open_hosts(self, is_seen_to: Callable[[LedgerEntry], bool]) -> list[OpenHost]:
        """Those of this fleet that may be out of service, less those that the run has in hand."""
        unreadable: list[str] = []
        found = []
        for entry in self.entries(unreadable):
            if entry.mark.is_settled or is_seen_to(entry) or not self.is_ours(entry):
                continue
            other_run = self.in_other_hands(entry)
            story = other_run or f"{left(entry.who.name, entry.mark)}."
            found.append(OpenHost(entry.who.name, story, entry.mark.drained, is_abandoned=not other_run))
        return [*found, *(OpenHost("an unknown host", story, is_abandoned=False) for story in unreadable)]

    def proofs(self) -> dict[Kind, int]:
        """The kinds of this fleet that have passed a canary, each with the hold that it passed."""
        proved: dict[Kind, int] = {}
        for _path, kind, seconds in self._own_proofs():
            proved[kind] = max(seconds, proved.get(kind, 0))
        return proved

    def prove(self, kind: Kind, hold_seconds: int) -> None:
        """A proof that cannot be kept only costs the next run a canary."""
        fields = {"kind": kind._asdict(), "hold_seconds": hold_seconds, "time": time.time()}
        with suppress(FleetclockError):
            self._store(self.folder / f"{_digest([self._run, kind])}.passed", fields, self._fleet)

    def disprove(self, kinds: Sequence[Kind]) -> None:
        """For hosts of these kinds, whatever was done to them."""
        doubted = {(kind.instance_type, kind.system, kind.loader) for kind in kinds}
        for path, kind, _seconds in self._own_proofs():
            if (kind.instance_type, kind.system, kind.loader) in doubted:
                with suppress(OSError):
                    path.unlink()

    def _own_proofs(self) -> Iterator[tuple[Path, Kind, int]]:
        for path in sorted(self.folder.glob("*.passed")):
            # One that cannot be read proves nothing.
            with suppress(OSError, ValueError, KeyError, TypeError):
                fields = json.loads(path.read_bytes())
                if time.time() - fields["time"] > PROOF_DAYS * 86400:
                    path.unlink()
                elif fields["format"] == FORMAT and self._fleet.resembles(Fleet(**fields["fleet"])):
                    yield path, Kind(**fields["kind"]), int(fields["hold_seconds"])

    def _store(self, path: Path, fields: Mapping[str, object], fleet: Fleet) -> None:
        durable.write(path, {"format": FORMAT, **fields, "fleet": fleet.sample()._asdict()})
        # Whatever the umask. Some shared folders have no modes.
        with suppress(OSError):
            path.chmod(0o644)


def left(host: str, mark: Mark) -> str:
    drained = " and drained" if mark.drained and mark.state not in ("drained", "on_trial") else ""
    return f"An earlier {mark.goal} left {host} {_STATES[mark.state]}{drained}"


def _entry(path: Path, fields: Mapping[str, Any]) -> LedgerEntry:
    if fields["format"] > FORMAT:
        raise ValueError("it comes from a newer release of fleetclock")
    mark = Mark(**fields["mark"])
    if fields["format"] == 1:
        who = Who(fields["host"], fields["address"], None)
        return LedgerEntry(path, who, Fleet([host_digest(who.name, who.address)], {}, fields["inventory"]), None, mark)
    who = Who(fields["name"], fields["address"], fields["machine"])
    return LedgerEntry(path, who, Fleet(**fields["fleet"]), fields["run"], mark)


def _digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
