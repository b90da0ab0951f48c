"""Takes a plan's instances through their whole life: launch, expiry, qualify and termination."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile, Run
from ..runs.host_file import new_host_file
from ..runs.run_folder import RunFolder
from ..runtime.action import say
from ..text.printing import printable, some
from . import cleanup, expiry, visiting
from .plan import LaunchSettings, Plan
from .provider import Cell, Provider, Tags, Variables

_SSH_OPTIONS = "ansible_ssh_common_args"


@dataclass
class Job:
    provider: Provider
    settings: LaunchSettings
    # The settings of qualify that every instance gets.
    passed_on: Variables
    launch: str
    work: Path
    folder: RunFolder
    run: Run

    def carry_out(self, plan: Plan) -> list[str]:
        """Leaves a file in the run folder for each host of the plan. Returns a sentence for all that may remain."""
        for cell, names in plan.names.items():
            for name in names:
                self._fail(cell, name, plan.obstacles.get(cell, "The run ended before this instance was launched."))
        for turn in plan.turns(one_at_a_time=self.provider.takes_turns):
            try:
                self._take(turn)
            finally:
                problems = cleanup.end_launch(self.provider, self.launch)
            if problems:
                return problems
            say("All that was launched has been terminated.")
        return []

    def _take(self, turn: Mapping[Cell, list[str]]) -> None:
        """Each cell goes at its own pace, so that one which is slow or broken holds up no other."""
        tags = Tags(self.launch, self.folder.id, int(time.time()) + 60 * self.settings.minutes)
        launched = {cell: self._launch(cell, names, tags) for cell, names in turn.items()}
        with ThreadPoolExecutor(len(turn)) as pool:
            visits = [pool.submit(self._qualify, cell, ids, tags) for cell, ids in launched.items() if ids]
            # The kernel may hand Ctrl-C to any thread, and Python acts on it only when this one wakes.
            while wait(visits, timeout=0.2).not_done:
                pass
        for visit in visits:
            visit.result()

    def _launch(self, cell: Cell, names: list[str], tags: Tags) -> dict[str, str]:
        """Returns the id of each instance, by its name. None of them if the launch is refused."""
        what = f"{len(names)} {cell.instance_type} from {cell.image}"
        say(printable(f"Launching {what}, to expire at {expiry.as_text(tags.expires)}."))
        try:
            return dict(zip(names, self.provider.launch(cell, names, tags)))
        except FleetclockError as error:
            say(printable(f"Not launched. {error}"))
            for name in names:
                self._fail(cell, name, str(error))
            return {}

    def _qualify(self, cell: Cell, ids: Mapping[str, str], tags: Tags) -> None:
        with ThreadPoolExecutor(len(ids)) as pool:
            waits = {name: pool.submit(self._make_ready, name, ids[name], tags) for name in ids}
        ready = {}
        for name, waited in waits.items():
            try:
                ready[name] = {**waited.result(), "instance_type": cell.instance_type}
            except FleetclockError as error:
                self._fail(cell, name, str(error))
        if not ready:
            return
        log = self.folder.path / f"{min(ready)}.log"
        say(printable(f"Qualifying {some(list(ready))}. Follow it in {log}"))
        visited = visiting.qualify(ready, tags.expires, self.work, log)
        for name in ready:
            record = visited.read_host(name)
            if record and not record["host"].get("pending"):
                record["host"]["instance_id"] = ids[name]
                self._write(cell, record)
            elif time.time() >= tags.expires:
                self._fail(cell, name, "The instances expired first. Raise timer_launch_minutes.")
            else:
                self._fail(cell, name, f"qualify stopped early. {log} says why.")

    def _make_ready(self, name: str, instance_id: str, tags: Tags) -> Variables:
        connection, given = self.provider.connection(instance_id), self.settings.host_vars
        variables = {"ansible_connection": "ssh", **connection, **self.passed_on, **given}
        # The operator's options, such as a jump host, add to the provider's.
        variables[_SSH_OPTIONS] = f"{given.get(_SSH_OPTIONS, '')} {connection[_SSH_OPTIONS]}"
        visiting.arm(name, variables, self.provider.proof(instance_id), tags.expires, self.work)
        return variables

    def _fail(self, cell: Cell, name: str, error: str) -> None:
        self._write(cell, new_host_file(self.run, name, status="failed", error=error))

    def _write(self, cell: Cell, record: HostFile) -> None:
        record["host"].update({"image": cell.image, "instance_type": cell.instance_type})
        self.folder.write_host({**record, "run": self.run})
