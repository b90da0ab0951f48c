"""Opens, plans and closes a rollout, once for all hosts."""

from __future__ import annotations

import os
import sys
from typing import Literal, NamedTuple

from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from ..plugin_utils.recording.change_run import open_change_run
from ..plugin_utils.rollout import closing, stages
from ..plugin_utils.rollout.ledger import Owner, left
from ..plugin_utils.rollout.machine import Turn
from ..plugin_utils.rollout.next_command import NextCommands
from ..plugin_utils.rollout.running import Rollout, Running, warn_of_lost_record
from ..plugin_utils.rollout.settings import Goal
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.settings.values import setting_of
from ..plugin_utils.text.printing import printable, some

_COMPARE_WARNING = (
    "compare switches each host's clocksource while it measures. A slow source slows the host's real workload "
    "until the original is restored."
)
_LASTING = ("tune", "revert")


class Arguments(NamedTuple):
    stage: Literal["open", "plan", "close"]
    goal: Goal | None = None
    rollout: Rollout | None = None


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        hosts = self.batch
        if arguments.stage == "open" and arguments.goal:
            return {"rollout": self._open(arguments.goal, hosts)}
        if arguments.rollout is None:
            raise FleetclockError("The stage open needs a goal, and the others the rollout that it returned.")
        running = Running(arguments.rollout, self)
        if arguments.stage == "plan":
            return self._plan(running, hosts)
        standings = stages.conclude(running.board, hosts)
        if running.terms.goal in _LASTING and not self.check_mode:
            folder = arguments.rollout["run"].get("path", "")
            say_last(closing.summary(standings, running.terms.goal, folder, NextCommands(sys.argv[1:])))
        return {}

    def _open(self, goal: Goal, hosts: list[str]) -> Rollout:
        if self.strategy.endswith(("free", "host_pinned")):
            raise FleetclockError(f"Hosts cannot take turns under the {self.strategy} strategy. Use strategy: linear.")
        reboots, folders, written_off = goal == "qualify", set(), set()
        by_goal: dict[str, list[str]] = {"tune": [], "revert": []}
        for name, variable in self.batch_variables():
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
        rollout: Rollout = {
            "id": os.urandom(8).hex(),
            "goal": goal,
            "owner": Owner.of(os.getppid())._asdict(),
            "reboots_among_others": reboots and len(hosts) > 1,
            "ledger_dirs": sorted(folders),
            "written_off": sorted(written_off),
            "run": {},
        }
        self._write_off(Running(rollout, self), hosts)
        try:
            if goal in _LASTING and not self.check_mode:
                rollout["run"] = open_change_run(goal, hosts, self.variable)
        except Exception as error:
            warn_of_lost_record(error)
        return rollout

    def _write_off(self, running: Running, hosts: list[str]) -> None:
        for name in running.terms.written_off:
            found = [(ledger, entry) for ledger in running.ledgers() if (entry := ledger.entry(name))]
            for ledger, entry in found:
                if other_run := ledger.in_other_hands(entry):
                    raise FleetclockError(other_run)
                if not self.check_mode:
                    ledger.clear(name)
            story = f"{left(name, found[0][1].mark)}." if found else f"The ledger has nothing open for {name}."
            if found or name in hosts:
                story += " It is written off: no run will undrain or check it for that."
            Display().warning(printable(f"clocksource_write_off: {story}"))

    def _plan(self, running: Running, hosts: list[str]) -> TaskResult:
        alive = set(self.task_vars["ansible_play_hosts"])
        lost = [name for name in self.play_hosts if name not in alive]
        plan = stages.plan(running.board, running.terms, running.ledgers(), hosts, lost)
        if plan.turns:
            warning = [] if running.terms.goal in _LASTING else [_COMPARE_WARNING]
            lines = [printable(f"  {turn.title}: {some(turn.hosts)}") for turn in plan.turns]
            say("\n".join([*warning, "Turns:", *lines]))
        due = sum(len(turn.hosts) for turn in plan.turns if turn.kind != "hold")
        return {"turns_of": _turns_of(hosts, [] if self.check_mode else plan.turns), "due": due}


def _turns_of(hosts: list[str], turns: list[Turn]) -> dict[str, list[dict[str, object]]]:
    """Ansible runs included files in the order in which it first meets them, so the first host includes every turn."""
    turns_of: dict[str, list[dict[str, object]]] = {name: [] for name in hosts}
    for turn in turns:
        for name in {hosts[0], *turn.hosts}:
            turns_of[name].append({"number": turn.number, "title": turn.title})
    return turns_of
