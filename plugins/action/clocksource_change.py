"""Checks one running host before a rollout, or takes it through its turn."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from ..module_utils.switching.answers import Outlook
from ..plugin_utils.rollout import stages
from ..plugin_utils.rollout.ansible_host import AnsibleHost
from ..plugin_utils.rollout.running import Rollout, Running
from ..plugin_utils.rollout.settings import settings_for
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.host_action import HostAction
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    rollout: Rollout
    turn: int | None = None


class ActionModule(HostAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        running = Running(arguments.rollout, self)
        host, variable = AnsibleHost(self), self.variable
        board, terms, number = running.board, running.terms, arguments.turn
        ledger = running.ledger(setting_of("clocksource_ledger_dir", host.name, variable))
        settings = partial(settings_for, terms.goal, host.name, variable)
        if number is None:
            result = self._shown(stages.survey(board, terms, ledger, host, settings))
        elif stages.take_turn(board, terms, ledger, host, settings, number):
            result = {"changed": board.turn(number).kind != "hold"}
        else:
            return {"skipped": True}
        standing = board.standing(host.name)
        running.record(standing, variable)
        if standing.error:
            # Ansible runs no rescue for an unreachable host, so that is a failure too.
            return {"failed": True, "msg": standing.error}
        if number is None and standing.member.reopened and not terms.check_mode:
            result["changed"] = True
        return {**result, "ansible_facts": host.discovered} if host.discovered else result

    def _shown(self, outlook: Outlook) -> TaskResult:
        # Boot files can hold password hashes.
        hidden = ("facts",) if self.shows_diff else ("facts", "diff")
        return {
            **{name: value for name, value in outlook.items() if name not in hidden},
            # Ansible shows a diff only for a task that reports a change.
            "changed": bool(outlook.get("changed") and (self.check_mode or self.shows_diff)),
        }
