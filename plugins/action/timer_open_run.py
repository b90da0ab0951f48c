"""Makes the run folder, once for a play however many batches it has."""

from __future__ import annotations

import json
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..plugin_utils.bucket.store import ARGUMENTS, store_from
from ..plugin_utils.bucket.sync import push
from ..plugin_utils.findings.finding import SEVERITIES
from ..plugin_utils.recording.opening import expect_hosts, join_run, resume_run, run_section, start_run
from ..plugin_utils.runtime.action import ControllerAction, say, scratch_folder


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "dir": {"type": "str", "required": True},
        "run_id": {"type": "str", "default": ""},
        "kind": {"type": "str", "default": "benchmark"},
        "profile": {"type": "str"},
        "labels": {"type": "dict", "default": {}},
        "resume": {"type": "bool", "default": False},
        "slice": {"type": "bool", "default": False},
        "as_fact": {"type": "bool", "default": True},
        **ARGUMENTS,
        # Taken here, so that a mistake in them shows before the run and not after it.
        "max_unreachable_percent": {"type": "float", "default": 0},
        "fail_on": {"type": "str", "default": "never", "choices": ["never", *SEVERITIES]},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if not 0 <= arguments["max_unreachable_percent"] <= 100:
            raise FleetclockError("timer_results_max_unreachable_percent must be from 0 to 100.")
        run = self._run(arguments, task_vars)
        return {"run": run, **({"ansible_facts": {"timer_results_run": run}} if arguments["as_fact"] else {})}

    def _run(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self._task.check_mode:
            return {"id": "", "path": "", "kind": arguments["kind"]}
        opened = scratch_folder() / f"run-{self._task._uuid}.json"
        if not opened.exists():
            opened.write_text(json.dumps(self._open(arguments, list(task_vars["ansible_play_hosts_all"]))))
        return dict(json.loads(opened.read_text()))

    def _open(self, arguments: dict[str, Any], hosts: list[str]) -> dict[str, Any]:
        wanted = run_section(
            run_id=arguments["run_id"],
            kind=arguments["kind"],
            profile=arguments["profile"] or None,
            labels=arguments["labels"],
        )
        store = store_from(arguments)
        begin = resume_run if arguments["resume"] else join_run if arguments["slice"] else start_run
        folder, run, left = begin(arguments["dir"], wanted, hosts, store)
        if arguments["resume"]:
            say(f"Resuming {folder.id}: {len(left)} of {len(hosts)} hosts are missing or failed.")
        expect_hosts(folder, run, left)
        if store:
            # If this job dies, the bucket still says which hosts it owed.
            push(store, folder, map(folder.host_path, left))
        return {
            "id": folder.id,
            "path": str(folder.path),
            "started": run["started"],
            "kind": arguments["kind"],
            "resumed": arguments["resume"],
            "max_unreachable_percent": arguments["max_unreachable_percent"],
            "fail_on": arguments["fail_on"],
        }
