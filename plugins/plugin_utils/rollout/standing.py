"""How far a rollout and each of its hosts have come. Ansible's workers are processes, so they share it by files."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Sequence

from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import ChangeRecord
from ...module_utils.switching.answers import Outlook
from ...module_utils.switching.mark import Mark
from ..runtime.scratch import Scratch, Slot
from .ledger import Fleet, Ledger, Who
from .machine import Member, OpenHost, Status, Stop, Turn
from .rate import Reading
from .settings import Terms
from .timing import Cost, Pace

NO_RESULT = "The host's task ended with no result."
_CUT_OFF = "The run was cut off in this host's turn. Run it again, which finishes or undoes that."


def no_change(outcome: str) -> ChangeRecord:
    return ChangeRecord(
        before=None,
        after=None,
        persist="none",
        outcome=outcome,
        files=[],
        soak_seconds=None,
        boot=None,
        drained=False,
        note=None,
    )


@dataclass
class Standing:
    """One host's."""

    member: Member
    # Until a worker says otherwise, so that one which dies fails its host.
    status: Status = "failed"
    error: str | None = NO_RESULT
    change: ChangeRecord = field(default_factory=lambda: no_change("unchanged"))
    # Sources that a comparison did not measure, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # The last turn that it came through.
    passed: int = 0
    # Whether the play is to fail it, once the rollout has ended.
    fails: bool = False

    # What its check found.
    outlook: Outlook = field(default_factory=Outlook)
    facts: HostFacts = field(default_factory=HostFacts)
    who: Who | None = None
    kernel: str | None = None
    # Equal for two hosts that are asked for the same, in the same way.
    settings_digest: str = ""
    soak_seconds: int = 0
    clock: Reading | None = None
    check_cost: Cost | None = None

    mark: Mark | None = None
    # Where the ledger had the mark when this run began.
    entry: str | None = None

    @property
    def is_at_work(self) -> bool:
        return self.error == NO_RESULT

    def record(self) -> ChangeRecord:
        """What the run folder is to say of the host now."""
        record = self.change.copy()
        if self.mark:
            record["drained"] = self.mark.drained
        record["touched"] = record.get("touched", False) or record["outcome"] == "changed"
        record["remaining"] = self.status == "waiting"
        if self.status != "ok":
            record["note"] = _CUT_OFF if self.is_at_work else self.error
            # A canary whose hold has not ended is changed, and remains too.
            if self.status != "waiting" or record["outcome"] != "changed":
                record["outcome"] = self.status
        return record


@dataclass
class Rollout:
    """What is common to its hosts. Only the steps that run once write it. It spans the batches of a `serial` play."""

    id: str
    terms: Terms
    ledger_folder: str
    fleet: Fleet
    # On the monotonic clock, which all workers share.
    began: float
    ended_runs: list[str] = field(default_factory=list)
    # Those that have come to the role, and those that later batches may bring.
    hosts: list[str] = field(default_factory=list)
    later_hosts: list[str] = field(default_factory=list)
    # The number of the first turn of the latest plan, and that which the next plan is to start with.
    first_turn: int = 1
    next_turn: int = 1
    pace: Pace | None = None
    stop: Stop | None = None
    open_elsewhere: list[OpenHost] = field(default_factory=list)
    # A file of this name asks the rollout to stop.
    stop_request: str | None = None
    is_finished: bool = False

    @property
    def ledger(self) -> Ledger:
        return Ledger(Path(self.ledger_folder), self.id, self.fleet, self.ended_runs)


class Start(NamedTuple):
    """When a turn began, and which host's worker began it. With a `pause`, it did not begin."""

    time: float
    host: str
    pause: Stop | None


class Board:
    """Where they are kept. Each host and each turn has a file, so that a worker reads little more than its own."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self.rollout = scratch.slot("rollout", Rollout)
        # Why the rollout has ended early at the operator's wish, if it has.
        self.pause = scratch.slot("pause", Stop)

    def standing(self, name: str) -> Standing | None:
        """None for a host that has not come to the role."""
        return self._scratch.slot(f"host {name}", Standing).get()

    def standings(self, names: Sequence[str]) -> list[Standing]:
        return [standing for standing in map(self.standing, names) if standing]

    def post(self, standing: Standing) -> None:
        self._scratch.slot(f"host {standing.member.name}", Standing).put(standing)

    def turn(self, number: int) -> Slot[Turn]:
        return self._scratch.slot(f"turn {number}", Turn)

    def start(self, number: int) -> Slot[Start]:
        return self._scratch.slot(f"start {number}", Start)

    def mender(self, kernel: str) -> Slot[str]:
        """The name under which a machine that has several is seen to."""
        return self._scratch.slot(f"mender {kernel}", str)
