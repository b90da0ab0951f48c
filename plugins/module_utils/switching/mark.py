"""What a rollout has left open on a host. The host keeps one copy, and the controller's ledger another."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal, Mapping, NamedTuple

from ..errors import FleetclockError
from ..system import durable
from . import identity
from .answers import Before

PATH = "var/lib/fleetclock/rollout.json"
FORMAT = 2

State = Literal["changing", "drained", "on_trial", "held", "owes_boot", "failed"]


class Mark(NamedTuple):
    """Each fact is written before it becomes true, and withdrawn after it has ceased to be."""

    state: State
    goal: str
    name: str
    persist: str
    # Which of the operator's commands the run had. A later run without them must not close the mark.
    checks_health: bool
    undrains: bool
    # Out of service, or about to be.
    drained: bool = False
    # Other hosts wait for a hold on this one.
    canary: bool = False
    # The switch that may be waiting for its confirm.
    token: str | None = None
    # The boot that is still to be verified, and the id of the one before it.
    boot: str | None = None
    boot_id: str = ""
    # While a change is unproved: what to go back to, and the clock's rate there.
    before: Before | None = None
    baseline: list[float] | None = None
    error: str | None = None
    # When a canary's hold began, in seconds since the epoch by the controller's clock.
    held_since: float | None = None

    @property
    def is_settled(self) -> bool:
        """Whether the host was healthy and in service when it was left, and only waits for a later run."""
        return self.state in ("held", "owes_boot")


def read(root: Path) -> Mark | None:
    """None if there is no mark, or if it is that of the machine from which this one was cloned."""
    path = root / PATH
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise FleetclockError(f"{path} comes from a newer release of fleetclock. Use that release.")
        if identity.is_inherited(root, fields.get("machine")):
            return None
        return Mark(**fields["mark"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise FleetclockError(
            f"Cannot read {path} ({error}), which says what an earlier run left open. Check that the host is in "
            "service, then name it in clocksource_write_off."
        ) from error


def store(root: Path, fields: Mapping[str, object]) -> None:
    """No fields close the mark."""
    if fields:
        # The error may quote the output of the operator's commands.
        record = {"format": FORMAT, "machine": identity.machine_id(root), "mark": fields}
        durable.write(root / PATH, record, mode=0o600)
    else:
        durable.remove(root / PATH)
