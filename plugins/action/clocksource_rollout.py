"""Opens, plans and closes a rollout, once for all hosts."""

from __future__ import annotations

import os
import sys
from functools import partial
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from ..plugin_utils.recording.change_run import open_change_run
from ..plugin_utils.rollout import closing, stages
from ..plugin_utils.rollout.ledger import Owner, left
from ..plugin_utils.rollout.machine import Turn, some
from ..plugin_utils.rollout.next_command import NextCommands
from ..plugin_utils.rollout.running import Running, warn_of_lost_record
from ..plugin_utils.runtime.action import ControllerAction, say
from ..plugin_utils.settings.values import setting_of
from ..plugin_utils.text.printing import printable

_COMPARE_WARNING = (
    "compare switches each host's clocksource while it measures. A slow source slows the host's real workload "
    "until the original is restored."
)
_LASTING = ("tune", "revert")


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "stage": {"type": "str", "required": True, "choices": ["open", "plan", "close"]},
        "goal": {"type": "str", "choices": ["tune", "revert", "compare", "qualify"]},
        "rollout": {"type": "dict"},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        hosts = [str(name) for name in task_vars["ansible_play_batch"]]
        if arguments["stage"] == "open":
            return {"rollout": self._open(arguments["goal"], hosts, task_vars)}
        running = Running(arguments["rollout"], task_vars, check_mode=bool(self._task.check_mode))
        if arguments["stage"] == "plan":
            return self._plan(running, hosts, task_vars)
        standings = stages.conclude(running.board, hosts)
        if running.terms.goal in _LASTING and not self._task.check_mode:
            folder = arguments["rollout"]["run"].get("path", "")
            say(closing.summary(standings, running.terms.goal, folder, NextCommands(sys.argv[1:])))
        return {}

    def _open(self, goal: str, hosts: list[str], task_vars: dict[str, Any]) -> dict[str, Any]:
        strategy = str(self._task.get_play().strategy).rpartition(".")[2]
        if strategy.endswith(("free", "host_pinned")):
            raise FleetclockError(f"Hosts cannot take turns under the {strategy} strategy. Use strategy: linear.")
        reboots, folders, written_off = goal == "qualify", set(), set()
        by_goal: dict[str, list[str]] = {"tune": [], "revert": []}
        for name, variable in self.batch_variables(task_vars):
            if variable("clocksource_root") is None:
                by_goal.setdefault(variable("clocksource_goal"), []).append(name)
            reboots |= goal in _LASTING and setting_of("clocksource_reboot", name, variable)
            folders.add(setting_of("clocksource_ledger_dir", name, variable))
            written_off.update(setting_of("clocksource_write_off", name, variable))
        if by_goal["tune"] and by_goal["revert"]:
            raise FleetclockError(
                f"clocksource_state is present for {some(by_goal['tune'])}, and absent for {some(by_goal['revert'])}. "
                "A rollout goes one way, so run them apart with --limit. Nothing was changed."
            )
        rollout = {
            "id": os.urandom(8).hex(),
            "goal": goal,
            "owner": list(Owner.of(os.getppid())),
            "reboots_among_others": reboots and len(hosts) > 1,
            "ledger_dirs": sorted(folders),
            "written_off": sorted(written_off),
            "run": {},
        }
        self._write_off(Running(rollout, task_vars, check_mode=bool(self._task.check_mode)), hosts)
        try:
            if goal in _LASTING and not self._task.check_mode:
                rollout["run"] = open_change_run(goal, hosts, partial(self.variable, task_vars), task_vars)
        except Exception as error:
            warn_of_lost_record(error)
        return rollout

    def _write_off(self, running: Running, hosts: list[str]) -> None:
        for name in running.terms.written_off:
            found = [(ledger, entry) for ledger in running.ledgers() if (entry := ledger.entry(name))]
            for ledger, entry in found:
                if other_run := ledger.in_other_hands(entry):
                    raise FleetclockError(other_run)
                if not self._task.check_mode:
                    ledger.clear(name)
            story = f"{left(name, found[0][1].mark)}." if found else f"The ledger has nothing open for {name}."
            if found or name in hosts:
                story += " It is written off: no run will undrain or check it for that."
            Display().warning(printable(f"clocksource_write_off: {story}"))

    def _plan(self, running: Running, hosts: list[str], task_vars: dict[str, Any]) -> dict[str, Any]:
        alive = set(task_vars["ansible_play_hosts"])
        lost = [name for name in task_vars["ansible_play_hosts_all"] if name not in alive]
        plan = stages.plan(running.board, running.terms, running.ledgers(), hosts, lost)
        if plan.turns:
            warning = [] if running.terms.goal in _LASTING else [_COMPARE_WARNING]
            lines = [printable(f"  {turn.title}: {some(turn.hosts)}") for turn in plan.turns]
            say("\n".join([*warning, "Turns:", *lines]))
        return {"turns_of": _turns_of(hosts, [] if self._task.check_mode else plan.turns)}


def _turns_of(hosts: list[str], turns: list[Turn]) -> dict[str, list[dict[str, Any]]]:
    """Ansible runs included files in the order in which it first meets them, so the first host includes every turn."""
    turns_of: dict[str, list[dict[str, Any]]] = {name: [] for name in hosts}
    for turn in turns:
        for name in {hosts[0], *turn.hosts}:
            turns_of[name].append({"number": turn.number, "title": turn.title})
    return turns_of
