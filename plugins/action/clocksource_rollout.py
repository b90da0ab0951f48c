"""Opens, plans and closes a rollout, once for all hosts of a batch."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.commands import Invocation
from ..plugin_utils.rollout import lease, stages, telling
from ..plugin_utils.rollout.filing import file_change_run
from ..plugin_utils.rollout.ledger import Fleet, host_digest, ledger_folder
from ..plugin_utils.rollout.machine import Plan, Turn
from ..plugin_utils.rollout.record import STOP_REQUEST, ChangeRecorder, add_to_comparison
from ..plugin_utils.rollout.settings import Goal, Terms
from ..plugin_utils.rollout.standing import Board, Rollout
from ..plugin_utils.runs.files import write_atomically
from ..plugin_utils.runs.run_folder import RunFolder, results_path
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say, scratch_folder, warn
from ..plugin_utils.runtime.companion import accompany_playbook
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.settings.values import setting_of
from ..plugin_utils.text.printing import printable


class Arguments(NamedTuple):
    stage: Literal["open", "plan", "plan_again", "close"]
    goal: Goal = "tune"
    rollout: str = ""


class ActionModule(ControllerAction[Arguments]):
    changes_hosts = True

    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.stage == "open":
            return self._open(arguments.goal)
        if not arguments.rollout:
            return {"turns_of": {}, "due": 0, "some_fail": False}
        board = Board(scratch_folder() / arguments.rollout)
        if arguments.stage == "close":
            return {"some_fail": self._close(board)}
        if arguments.stage == "plan":
            self._gather(board)
        elif self.check_mode:
            return {"turns_of": {}, "due": 0}
        return self._plan(board)

    def _open(self, goal: Goal) -> TaskResult:
        """Gives the name of the board, which is empty where all hosts stand for images."""
        running = [
            (name, variables) for name, variables in self.batch_variables() if "clocksource_root" not in variables.raw
        ]
        has_images = len(running) < len(self.batch)
        if not running:
            return {"rollout": "", "has_images": has_images}
        if self.strategy.endswith(("free", "host_pinned")):
            raise FleetclockError(f"Hosts cannot take turns under the {self.strategy} strategy. Use strategy: linear.")
        name, board, rollout = self._own_rollout(goal)
        rollout.terms = rollout.terms.binding(running)
        rollout.later_hosts = self._later_hosts()
        rollout.is_closed = False
        entries = rollout.ledger.entries()
        rollout.ended_runs += lease.silent_runs(rollout.ledger_folder, {entry.run for entry in entries if entry.run})
        board.post_rollout(rollout)
        if not self.check_mode:
            _hold_lease(board, rollout)
        return {"rollout": name, "has_images": has_images}

    def _own_rollout(self, goal: Goal) -> tuple[str, Board, Rollout]:
        """The batches of a `serial` play share one. A play that runs the role twice on a host has two."""
        number = 0
        while True:
            name = f"rollout-{self.play_id}-{goal}-{number}"
            board = Board(scratch_folder() / name)
            rollout = board.rollout() if board.has_rollout() else self._new_rollout(goal)
            if set(self.batch).isdisjoint(rollout.hosts):
                return name, board, rollout
            number += 1

    def _new_rollout(self, goal: Goal) -> Rollout:
        terms = Terms(goal, self.check_mode, selected=len(self.play_hosts), forks=self.forks)
        folder = ledger_folder(setting_of("clocksource_ledger_dir", self.host_name, self.variable))
        hosts = [host_digest(name, address) for name, address in self.inventory_addresses().items()]
        fleet = Fleet(hosts, {}, sorted(self.inventory_sources))
        return Rollout(os.urandom(8).hex(), terms, folder, fleet, time.monotonic())

    def _later_hosts(self) -> list[str]:
        alive = self.task_vars["ansible_play_hosts"]
        return [str(name) for name in alive[alive.index(self.batch[-1]) + 1 :]]

    def _gather(self, board: Board) -> None:
        alive = set(self.task_vars["ansible_play_hosts"])
        lost = [name for name in self.play_hosts if name not in alive]
        for text in stages.gather(board, self.batch, lost, cpus=len(os.sched_getaffinity(0))):
            warn(text)
        if self.check_mode:
            return
        rollout = board.rollout()
        if rollout.terms.is_lasting:
            recorder = ChangeRecorder(rollout, warn)
            recorder.forget(sorted(set(self.batch).difference(rollout.hosts)))
            recorder.open(board.standings(rollout.hosts), self.variable)
        else:
            rollout.stop_request = self._comparison().path / STOP_REQUEST
        board.post_rollout(rollout)

    def _plan(self, board: Board) -> TaskResult:
        plan, rollout = stages.plan(board), board.rollout()
        if plan.turns:
            say(telling.announcement(rollout, plan))
        if self.check_mode and rollout.terms.is_lasting and (plan.turns or plan.stop):
            self._write_plan(board, plan)
        turns = [] if self.check_mode else plan.turns
        due = sum(len(turn.hosts) for turn in turns if turn.role != "hold")
        return {"turns_of": _turns_of(self.host_name, turns), "due": due}

    def _write_plan(self, board: Board, plan: Plan) -> None:
        rollout = board.rollout()
        document = telling.plan_document(rollout, plan, board.standings(rollout.hosts), Invocation.current().again())
        results = results_path(setting_of("timer_results_dir", self.host_name, self.variable))
        path = results / "plans" / f"{datetime.now(timezone.utc):%Y-%m-%dT%H-%M-%SZ}-{rollout.terms.goal}.txt"
        try:
            write_atomically(path, document)
            say_last(printable(f"Plan: {path}"))
        except FleetclockError as error:
            warn(f"The plan was not saved. {error}")

    def _close(self, board: Board) -> bool:
        """Returns whether the play is to fail any host of the batch."""
        standings, rollout = stages.conclude(board, self.batch), board.rollout()
        batch = set(self.batch)
        own = [one for one in standings if one.member.name in batch]
        some_fail = any(one.fails for one in own)
        lease.Lease(rollout.ledger_folder, rollout.id).release()
        if rollout.terms.is_lasting and not self.check_mode:
            ChangeRecorder(rollout, warn).write_all(standings)
            # After a failure, Ansible may not come to the later batches.
            if some_fail or not rollout.later_hosts:
                self._file(rollout)
                say_last(telling.summary(rollout, standings, Invocation.current()))
        elif way_on := telling.way_on(rollout, standings, Invocation.current()):
            say("\n".join(map(printable, way_on)))
        if not (rollout.terms.is_lasting or self.check_mode):
            for one in own:
                add_to_comparison(self._comparison(), one)
            some_fail = False
        rollout.is_closed = True
        board.post_rollout(rollout)
        return some_fail

    def _file(self, rollout: Rollout) -> None:
        if rollout.folder:
            (rollout.folder.path / STOP_REQUEST).unlink(missing_ok=True)
            if failures := file_change_run(rollout.folder, self.variable):
                warn("The record was not filed in full, which does not affect the rollout.")
                # A warning would be folded, and its commands with it.
                say("\n".join(map(printable, failures)))

    def _comparison(self) -> RunFolder:
        return RunFolder(Path(self.variable("timer_results_run")["path"]))


def _hold_lease(board: Board, rollout: Rollout) -> None:
    """Until the rollout closes. If the playbook ends before that, the record gets its lists and its report."""
    folder = rollout.ledger_folder
    for ended in rollout.ended_runs:
        lease.Lease(folder, ended).release()
    lease.remove_stale(folder)
    own, latest = lease.Lease(folder, rollout.id), [rollout]
    own.take()

    def tick() -> bool:
        own.renew()
        # Ansible removes the board as it ends.
        with suppress(OSError):
            latest[0] = board.rollout() or latest[0]
        return not latest[0].is_closed

    def if_it_ends() -> None:
        from ..plugin_utils.report.outputs import write_outputs

        own.release()
        if latest[0].folder and not (latest[0].folder.path / "report.html").exists():
            write_outputs(latest[0].folder)

    accompany_playbook(every=lease.RENEW_SECONDS, tick=tick, if_it_ends=if_it_ends)


def _turns_of(first_host: str, turns: list[Turn]) -> dict[str, list[dict[str, object]]]:
    """Ansible runs included files in the order in which it first meets them, so the first host includes every turn."""
    turns_of: dict[str, list[dict[str, object]]] = {}
    for turn in turns:
        for name in {first_host, *turn.hosts}:
            turns_of.setdefault(name, []).append({"number": turn.number, "title": turn.title})
    return turns_of
