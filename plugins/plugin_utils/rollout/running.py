"""What the actions of one rollout share: its terms, its board, its ledger and its run folder."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Mapping

from ansible.utils.display import Display

from ..recording.change_run import write_change
from ..runtime.action import scratch_folder
from ..text.printing import printable
from .closing import change_record
from .ledger import Ledger, Owner
from .standing import Board, Standing
from .survey import Terms


class Running:
    """`rollout` is what the stage `open` returned."""

    def __init__(self, rollout: Mapping[str, Any], task_vars: Mapping[str, Any], *, check_mode: bool) -> None:
        self._rollout, self._task_vars = rollout, task_vars
        self.board = Board(scratch_folder() / f"rollout-{rollout['id']}")
        self.terms = Terms(rollout["goal"], check_mode, rollout["reboots_among_others"], tuple(rollout["written_off"]))

    def ledger(self, folder: str) -> Ledger:
        inventory = [str(source) for source in self._task_vars["ansible_inventory_sources"] or []]
        return Ledger(folder, inventory, Owner(*self._rollout["owner"]), partial(_address, self._task_vars["hostvars"]))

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
