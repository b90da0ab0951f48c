"""What the actions of one rollout share: its terms, its board, its ledger and its run folder."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Mapping, TypedDict

from ansible.utils.display import Display

from ..recording.change_run import ChangeRun, write_change
from ..runtime.action import ControllerAction, scratch_folder
from ..text.printing import printable
from .closing import change_record
from .ledger import Ledger, Owner
from .settings import Goal
from .standing import Board, Standing
from .survey import Terms


class Rollout(TypedDict):
    """What the stage `open` returns, and the later tasks pass on."""

    id: str
    goal: Goal
    owner: dict[str, Any]
    reboots_among_others: bool
    ledger_dirs: list[str]
    written_off: list[str]
    # Empty unless the goal is tune or revert.
    run: ChangeRun


class Running:
    def __init__(self, rollout: Rollout, action: ControllerAction[Any]) -> None:
        self._rollout, self._action = rollout, action
        self.board = Board(scratch_folder() / f"rollout-{rollout['id']}")
        self.terms = Terms(
            rollout["goal"], action.check_mode, rollout["reboots_among_others"], tuple(rollout["written_off"])
        )

    def ledger(self, folder: str) -> Ledger:
        address_of = partial(_address, self._action.task_vars["hostvars"])
        return Ledger(folder, self._action.inventory_sources, Owner(**self._rollout["owner"]), address_of)

    def ledgers(self) -> list[Ledger]:
        return [self.ledger(folder) for folder in self._rollout["ledger_dirs"]]

    def record(self, standing: Standing, variable: Callable[[str], object]) -> None:
        """Into the run folder of a tune or a revert, whose failure must not alter the rollout."""
        run = self._rollout["run"]
        try:
            if run:
                write_change(
                    run, standing.member.name, variable, standing.outlook.get("facts"), change_record(standing)
                )
        except Exception as error:
            warn_of_lost_record(error)


def warn_of_lost_record(error: Exception) -> None:
    Display().warning(printable(f"The rollout goes on, but its record is not complete. {error}"))


def _address(hostvars: Mapping[str, Any], name: str) -> str | None:
    if name not in hostvars:
        return None
    variables = hostvars[name]
    return f"{variables.get('ansible_host', name)}:{variables.get('ansible_port', '')}"
