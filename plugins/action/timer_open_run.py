"""Makes the run folder, once for a play however many batches it has."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.bucket.store import store_from
from ..plugin_utils.bucket.sync import push
from ..plugin_utils.commands import Invocation
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.findings.finding import FailOn
from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.recording.opening import expect_hosts, join_run, resume_run, run_section, start_run
from ..plugin_utils.recording.own_runs import note_run, run_of_task
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say


class Arguments(NamedTuple):
    dir: str
    run_id: str = ""
    kind: str = "benchmark"
    profile: str | None = None
    labels: Mapping[object, object] = {}
    resume: bool = False
    slice: bool = False
    as_fact: bool = True
    s3_url: str = ""
    s3_endpoint: str = ""
    # Taken here, so that a mistake in them shows before the run and not after it.
    max_unreachable_percent: float = 0
    fail_on: FailOn = "never"
    acknowledgements: str = ""


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if not 0 <= arguments.max_unreachable_percent <= 100:
            raise FleetclockError("timer_results_max_unreachable_percent must be from 0 to 100.")
        run = self._run(arguments)
        return {"run": run, **({"ansible_facts": {"timer_results_run": run}} if arguments.as_fact else {})}

    def _run(self, arguments: Arguments) -> OpenRun:
        accepted = checked_content(arguments.acknowledgements) if arguments.acknowledgements else None
        if self.check_mode:
            pretended: OpenRun = {"id": "", "path": "", "kind": arguments.kind}
            note_run(self.task_id, pretended, [])
            return pretended
        run = run_of_task(self.task_id)
        if run is None:
            run = self._open(arguments, self.play_hosts)
            note_run(self.task_id, run, self.play_hosts)
            folder = RunFolder(Path(run["path"]))
            in_inventory = self.task_vars["hostvars"].raw_get(self.host_name)
            invocation = Invocation.current()
            invocation.with_playbook_settings(self.task_vars, in_inventory, self.inventory_sources).save(folder)
            keep_copy(folder, accepted)
        return run

    def _open(self, arguments: Arguments, hosts: list[str]) -> OpenRun:
        wanted = run_section(
            run_id=arguments.run_id,
            kind=arguments.kind,
            profile=arguments.profile or None,
            labels=arguments.labels,
        )
        store = store_from(arguments.s3_url, arguments.s3_endpoint)
        begin = resume_run if arguments.resume else join_run if arguments.slice else start_run
        folder, run, left = begin(arguments.dir, wanted, hosts, store)
        if arguments.resume:
            say(f"Resuming {folder.id}: {len(left)} of {len(hosts)} hosts are missing or failed.")
        expect_hosts(folder, run, left)
        if store:
            # If this job dies, the bucket still says which hosts it owed.
            push(store, folder, map(folder.host_path, left))
        return {
            "id": folder.id,
            "path": str(folder.path),
            "started": run["started"],
            "kind": arguments.kind,
            "resumed": arguments.resume,
            "max_unreachable_percent": arguments.max_unreachable_percent,
            "fail_on": arguments.fail_on,
        }
