"""Copies run folders to and from an S3-compatible bucket."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.bucket import sync
from ..plugin_utils.bucket.store import Store, store_from
from ..plugin_utils.commands import Invocation, PrintedCommand
from ..plugin_utils.runs.run_folder import RunFolder, check_run_id, results_path
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.watchdog import watched


class Arguments(NamedTuple):
    direction: Literal["pull", "push"]
    dir: str
    run_ids: list[str] | None = None
    newest: int = 0
    own_hosts_only: bool = False
    s3_url: str = ""
    s3_endpoint: str = ""


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        store = store_from(arguments.s3_url, arguments.s3_endpoint)
        if store is None:
            raise FleetclockError("There is no bucket to sync with. Set timer_results_s3_url.")
        if self.check_mode:
            return {"skipped": True}
        root = results_path(arguments.dir)
        named = [check_run_id(run_id) for run_id in arguments.run_ids or () if run_id]
        with watched(lambda spent: say(f"Syncing with {store.url}: {spent} s so far")):
            if arguments.direction == "pull":
                newest = sync.runs_in(store, arguments.newest) if arguments.newest > 0 else []
                copied = sum(sync.pull(store, RunFolder(root / name)) for name in dict.fromkeys(named + newest))
            else:
                own = self.play_hosts if arguments.own_hosts_only else None
                copied = _push(store, root, named, own, arguments)
        return {"files": copied}


def _push(store: Store, root: Path, named: list[str], own_hosts: list[str] | None, arguments: Arguments) -> int:
    copied = 0
    for name in named or sorted(hosts.parent.name for hosts in root.glob("*/hosts")):
        folder = RunFolder(root / name)
        try:
            copied += sync.push(store, folder, None if own_hosts is None else map(folder.host_path, own_hosts))
        except FleetclockError as error:
            later = _command_to_send(arguments, name if named else "")
            raise FleetclockError(f"{error} The run is whole in {folder.path}. Send it later with:\n{later}") from error
    return copied


def _command_to_send(arguments: Arguments, run_id: str) -> PrintedCommand:
    """It names the folder and the bucket, which may have come from a play that the command does not run."""
    variables = {
        "timer_results_dir": str(results_path(arguments.dir)),
        "timer_results_run_id": run_id,
        "timer_results_s3_url": arguments.s3_url,
        "timer_results_s3_endpoint": arguments.s3_endpoint,
    }
    return Invocation.current().on_results("sync", {name: value for name, value in variables.items() if value})
