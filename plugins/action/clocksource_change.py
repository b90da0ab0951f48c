"""Does one host's part of a rollout: its check, its turn, or its failure at the end."""

from __future__ import annotations

from functools import partial
from typing import Literal, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.rollout import stages
from ..plugin_utils.rollout.ansible_host import AnsibleHost
from ..plugin_utils.rollout.machine import Turn
from ..plugin_utils.rollout.record import ChangeRecorder
from ..plugin_utils.rollout.settings import settings_for
from ..plugin_utils.rollout.standing import Board, Standing
from ..plugin_utils.runtime.action import TaskResult, say, scratch_folder, warn
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.runtime.terminal import is_quiet
from ..plugin_utils.text.printing import printable


class Arguments(NamedTuple):
    rollout: str
    stage: Literal["check", "turn", "crash", "verdict"]
    turn: int = 0
    error: str = ""


class ActionModule(HostAction[Arguments]):
    """Until the verdict, the task succeeds even if the host does not, so that the play reaches the rollout's end."""

    changes_hosts = True

    def act(self, arguments: Arguments) -> TaskResult:
        board = self._board = Board(scratch_folder() / arguments.rollout)
        if arguments.stage == "crash":
            stages.note_crash(board, self.host_name, arguments.error)
            return {}
        if arguments.stage == "verdict":
            return _verdict(board.standing(self.host_name))
        rollout = board.rollout()
        host = AnsibleHost(self, rollout.ledger_folder)
        settings = partial(settings_for, rollout.terms.goal, host.name, self.variable)
        if arguments.stage == "check":
            return self._shown(stages.survey(board, host, settings))
        standing = stages.take_turn(board, host, settings, arguments.turn, self)
        if standing is None:
            return {"skipped": True}
        passed = standing.status in ("ok", "waiting")
        changed = passed and board.turn(arguments.turn).role != "hold"
        return {"changed": changed, "status": "ok" if passed else standing.status}

    def turn_begins(self, turn: Turn) -> None:
        if is_quiet():
            say(printable(f"Turn {turn.title}"))

    def record(self, standing: Standing) -> None:
        ChangeRecorder(self._board.rollout(), warn).write(standing)

    def _shown(self, standing: Standing) -> TaskResult:
        outlook, member = standing.outlook, standing.member
        result: TaskResult = {name: outlook.get(name) for name in ("name", "boot", "counter") if name in outlook}
        # Ansible shows a diff only for a task that reports a change.
        would_change = bool(member.due and outlook["changed"] and (self.check_mode or self.shows_diff))
        if would_change and self.shows_diff:
            result["diff"] = [
                {**diff, **{side: f"{member.name}: {diff[side]}" for side in ("before_header", "after_header")}}
                for diff in outlook["diff"]
            ]
        result["changed"] = would_change or (member.reopened and not self.check_mode)
        result["status"] = "ok" if standing.status == "waiting" else standing.status
        return result


def _verdict(standing: Standing | None) -> TaskResult:
    if standing is None or not standing.fails:
        return {"skipped": True}
    if standing.member.absent:
        return {"unreachable": True, "msg": standing.error}
    raise FleetclockError(standing.error)
