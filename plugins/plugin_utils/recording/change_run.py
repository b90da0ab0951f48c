"""The record of a tune or a revert: a run folder whose host files say what changed."""

from __future__ import annotations

from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Callable

from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import ChangeRecord, HostFile, Run
from ..runs.host_file import new_host_file
from ..runs.run_folder import MAX_RUN_ID_BYTES, RunFolder, check_run_id
from ..settings.values import setting_of
from .opening import run_section, start_numbered_run

_STATUS = {
    "changed": "ok",
    "unchanged": "ok",
    "left_alone": "ok",
    "failed": "failed",
    "unreachable": "unreachable",
    "waiting": "ok",
}
_UNTOUCHED = ("unchanged", "left_alone", "waiting")
# What is left of a run id for the kind, the time and a number.
_MAX_PREFIX_BYTES = MAX_RUN_ID_BYTES - 40


class ChangeRun(Run, total=False):
    path: str


def no_change(outcome: str) -> ChangeRecord:
    return ChangeRecord(
        before=None,
        after=None,
        persist="none",
        outcome=outcome,
        files=[],
        soak_seconds=None,
        boot=None,
        drained=False,
        note=None,
    )


def open_change_run(kind: str, later_hosts: list[str], variable: Callable[[str], object]) -> ChangeRun:
    """Makes the folder, with a file for each host that has not been checked yet.

    The bucket is left until the rollout has ended, so that it can neither hold one up nor cost it its record.
    """
    run = run_section(run_id="", kind=kind, profile=None, labels=results_setting(variable, "labels"))
    name = _name(results_setting(variable, "run_id"), run)
    folder, run, _hosts = start_numbered_run(results_setting(variable, "dir"), run, later_hosts, None, name)
    for host in later_hosts:
        folder.write_host(_host_file(run, host, {}, {**no_change("waiting"), "remaining": True}))
    return {**run, "path": str(folder.path)}


def write_change(run: ChangeRun, host: str, facts: HostFacts, change: ChangeRecord) -> None:
    """`facts` may be from before the change: the source in use is taken from `change`."""
    section = run.copy()
    del section["path"]
    RunFolder(Path(run["path"])).write_host(_host_file(section, host, facts, change))


def _host_file(run: Run, name: str, facts: HostFacts, change: ChangeRecord) -> HostFile:
    outcome = change["outcome"]
    status = _STATUS[outcome]
    error = None if status == "ok" else change["note"] or "No reason was recorded."
    record = new_host_file(run, name, status=status, error=error)
    record["host"] = {**facts, **record["host"]}
    host = record["host"]
    if "clocksource" in host and (change["after"] or outcome not in _UNTOUCHED):
        host["clocksource"] = {**host["clocksource"], "current": change["after"]}
    # A rollout can take hours, so the run's start does not say when this host changed.
    record["change"] = {**change, "recorded": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    return record


def _name(given: str, run: Run) -> str:
    """Never the given id itself: a pipeline passes one id to every playbook, and it belongs to the benchmark."""
    name = f"{run['started'].replace(':', '-')}-{run['kind']}"
    if not given:
        return name
    return f"{check_run_id(given).encode()[:_MAX_PREFIX_BYTES].decode(errors='ignore')}-{name}"


def results_setting(variable: Callable[[str], object], name: str) -> Any:
    """timer_results_<name>, or its default: a rollout does not load that role."""
    return setting_of(f"timer_results_{name}", "this run", variable)
