"""Does one host's part of a rollout: its check, or its turn."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ..plugin_utils.live_run.state import current_run
from ..plugin_utils.rollout import stages
from ..plugin_utils.rollout.ansible_host import AnsibleHost
from ..plugin_utils.rollout.machine import Turn
from ..plugin_utils.rollout.record import ChangeRecorder
from ..plugin_utils.rollout.settings import settings_for
from ..plugin_utils.rollout.standing import Board, Standing
from ..plugin_utils.runs.host_file import CHANGE_KINDS
from ..plugin_utils.runtime.action import TaskResult, say, warn
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.runtime.terminal import is_quiet
from ..plugin_utils.text.printing import printable


class Arguments(NamedTuple):
    stage: Literal["check", "turn", "crash"]
    # Before ansible-core 2.19, a template gives a number as text.
    turn: int | str = 0
    error: str = ""


class ActionModule(HostAction[Arguments]):
    """The task succeeds even if the host does not, so that the play reaches the rollout's end."""

    changes_hosts = True

    def act(self, arguments: Arguments) -> TaskResult:
        self._run = current_run()
        board = Board(self._run.scratch)
        if arguments.stage == "crash":
            stages.note_crash(board, self.host_name, arguments.error)
            return {}
        rollout = board.rollout.require()
        host = AnsibleHost(self, Path(rollout.ledger_folder))
        settings = partial(settings_for, rollout.terms.goal, host.name, self.variable)
        if arguments.stage == "check":
            return self._shown(stages.survey(board, host, settings))
        number = int(arguments.turn)
        standing = stages.take_turn(board, host, settings, number, self)
        if standing is None:
            return {"skipped": True}
        passed = standing.status in ("ok", "waiting")
        changed = passed and board.turn(number).require().role != "hold"
        return {"changed": changed, "status": "ok" if passed else standing.status}

    def turn_begins(self, turn: Turn) -> None:
        if is_quiet():
            say(printable(f"Turn {turn.title}"))

    def record(self, standing: Standing) -> None:
        if self._run.kind in CHANGE_KINDS:
            ChangeRecorder(self._run, warn).write(standing)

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
