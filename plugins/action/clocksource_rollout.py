"""Opens, plans and finishes the rollout of the open run, each once for all hosts of a batch."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal, NamedTuple, cast

from ..module_utils.errors import FleetclockError
from ..plugin_utils.commands import Invocation
from ..plugin_utils.live_run.state import Failure, LiveRun, current_run
from ..plugin_utils.rollout import lease, stages, telling
from ..plugin_utils.rollout.ledger import Fleet, host_digest, ledger_folder
from ..plugin_utils.rollout.machine import Schedule, Turn
from ..plugin_utils.rollout.record import ChangeRecorder, add_to_comparison
from ..plugin_utils.rollout.settings import Goal, Terms
from ..plugin_utils.rollout.standing import Board, Rollout
from ..plugin_utils.runs.files import write_atomically
from ..plugin_utils.runs.run_folder import results_path
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say, warn
from ..plugin_utils.runtime.companion import accompany_playbook
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.text.printing import printable


class Arguments(NamedTuple):
    stage: Literal["open", "plan", "plan_again", "finish"]


class ActionModule(ControllerAction[Arguments]):
    changes_hosts = True

    def act(self, arguments: Arguments) -> TaskResult:
        run = current_run()
        board = Board(run.scratch)
        if arguments.stage == "open":
            return {"has_images": self._open(run, board)}
        if board.rollout.get() is None:
            return {"turns_of": {}}
        if arguments.stage == "finish":
            self._finish(run, board)
            return {}
        if arguments.stage == "plan":
            self._gather(run, board)
        return self._plan(board)

    def _open(self, run: LiveRun, board: Board) -> bool:
        """Returns whether any host stands for a mounted image. If all do, there is no rollout."""
        running = [(name, own) for name, own in self.batch_variables() if "clocksource_root" not in own.raw]
        has_images = len(running) < len(self.batch)
        if has_images and run.kind == "compare":
            raise FleetclockError("compare measures running hosts, and clocksource_root names an image. Unset it.")
        if not running:
            return has_images
        rollout = board.rollout.get() or self._new_rollout(cast(Goal, run.kind))
        rollout.terms = rollout.terms.binding(running)
        alive = self.task_vars["ansible_play_hosts"]
        rollout.later_hosts = list(alive[alive.index(self.batch[-1]) + 1 :])
        rollout.is_finished = False
        others = {entry.run for entry in rollout.ledger.entries() if entry.run}
        rollout.ended_runs += lease.silent_runs(Path(rollout.ledger_folder), others)
        board.rollout.put(rollout)
        if not self.check_mode:
            _hold_lease(run, board)
        return has_images

    def _new_rollout(self, goal: Goal) -> Rollout:
        terms = Terms(goal, self.check_mode, selected=len(self.play_hosts), forks=self.forks)
        folder = ledger_folder(self.setting("clocksource_ledger_dir"))
        hosts = [host_digest(name, address) for name, address in self.inventory_addresses().items()]
        fleet = Fleet(hosts, {}, sorted(self.inventory_sources))
        return Rollout(os.urandom(8).hex(), terms, str(folder), fleet, time.monotonic())

    def _gather(self, run: LiveRun, board: Board) -> None:
        alive = set(self.task_vars["ansible_play_hosts"])
        lost = [name for name in self.play_hosts if name not in alive]
        for text in stages.gather(board, self.batch, lost, cpus=len(os.sched_getaffinity(0))):
            warn(text)
        rollout = board.rollout.require()
        if rollout.terms.is_lasting and not self.check_mode:
            recorder, standings = ChangeRecorder(run, warn), board.standings(rollout.hosts)
            recorder.forget(sorted(set(self.batch).difference(rollout.hosts)))
            recorder.open(standings, rollout.later_hosts, self.variable)
            recorder.write_all(standings, rollout.later_hosts)
        if run.folder:
            rollout.stop_request = str(run.folder.path / "stop")
            board.rollout.put(rollout)

    def _plan(self, board: Board) -> TaskResult:
        plan, rollout = stages.plan(board), board.rollout.require()
        if plan.turns:
            say(telling.announcement(rollout, plan))
        if self.check_mode and rollout.terms.is_lasting and (plan.turns or plan.stop):
            self._write_plan(board, plan)
        turns = [] if self.check_mode else plan.turns
        due = sum(len(turn.hosts) for turn in turns if turn.role != "hold")
        return {"turns_of": _turns_of(self.host_name, turns), "due": due}

    def _write_plan(self, board: Board, plan: Schedule) -> None:
        rollout = board.rollout.require()
        document = telling.plan_document(rollout, plan, board.standings(rollout.hosts), Invocation.current().again())
        name = f"{datetime.now(timezone.utc):%Y-%m-%dT%H-%M-%SZ}-{rollout.terms.goal}.txt"
        path = results_path(self.setting("timer_results_dir")) / "plans" / name
        try:
            write_atomically(path, document)
            say_last(printable(f"Plan: {path}"))
        except FleetclockError as error:
            warn(f"The plan was not saved. {error}")

    def _finish(self, run: LiveRun, board: Board) -> None:
        """Leaves in the run what its closing step needs: each host's file, and who has failed."""
        standings, rollout = stages.conclude(board, self.batch), board.rollout.require()
        lease.Lease(Path(rollout.ledger_folder), rollout.id).release()
        batch = set(self.batch)
        own = [one for one in standings if one.member.name in batch]
        if run.folder and not rollout.terms.is_lasting:
            for one in own:
                add_to_comparison(run.folder, one)
        else:
            failing = (one for one in own if one.fails)
            run.failures = {
                one.member.name: Failure(message=str(one.error), unreachable=one.member.absent) for one in failing
            }
            run.save()
        if rollout.terms.is_lasting and not self.check_mode:
            ChangeRecorder(run, warn).write_all(standings, rollout.later_hosts)
            # After a failure, Ansible may not come to the later batches.
            if run.failures or not rollout.later_hosts:
                say_last(telling.summary(rollout, standings, Invocation.current(), run.folder))
        elif way_on := telling.way_on(rollout, standings, Invocation.current()):
            say("\n".join(map(printable, way_on)))
        if rollout.stop_request and not rollout.later_hosts:
            Path(rollout.stop_request).unlink(missing_ok=True)
        rollout.is_finished = True
        board.rollout.put(rollout)


def _hold_lease(run: LiveRun, board: Board) -> None:
    """Holds it until the rollout has finished. If the playbook ends first, the run still gets its lists and report."""
    rollout = board.rollout.require()
    folder = Path(rollout.ledger_folder)
    for ended in rollout.ended_runs:
        lease.Lease(folder, ended).release()
    lease.remove_stale(folder)
    own = lease.Lease(folder, rollout.id)
    own.take()

    def tick() -> bool:
        nonlocal run, rollout
        own.renew()
        # Ansible removes the scratch folder as it ends.
        with suppress(OSError, AssertionError):
            run, rollout = run.as_saved(), board.rollout.require()
        return not rollout.is_finished

    def if_it_ends() -> None:
        from ..plugin_utils.report.outputs import write_outputs

        own.release()
        if run.folder:
            write_outputs(run.folder)

    accompany_playbook(every=lease.RENEW_SECONDS, tick=tick, if_it_ends=if_it_ends)


def _turns_of(first_host: str, turns: list[Turn]) -> dict[str, list[dict[str, object]]]:
    """The turns that each host includes. Ansible runs them in the order of their first mention, so one host has all."""
    turns_of: dict[str, list[dict[str, object]]] = {}
    for turn in turns:
        for name in {first_host, *turn.hosts}:
            turns_of.setdefault(name, []).append({"number": turn.number, "title": turn.title})
    return turns_of
