"""Hands on the record of a tune or a revert: its report, the bucket and InfluxDB. None of it may fail a rollout."""

from __future__ import annotations

from typing import Callable

from ...module_utils.errors import FleetclockError
from ...module_utils.influx.server import Server
from ..bucket import sync
from ..bucket.store import Store
from ..commands import Invocation
from ..libraries import require_library
from ..recording.change_run import results_setting
from ..runs.run_folder import RunFolder
from ..runtime.time_limit import influxdb_limit

Variable = Callable[[str], object]
_INFLUXDB = ("url", "bucket", "org", "token", "username", "password", "ca_cert", "validate_certs")


def file_change_run(folder: RunFolder, variable: Variable) -> list[str]:
    """Tries every step, whatever became of the others. Returns lines that say what failed, and how to make it up."""
    failures = {}
    for playbook, step in (("report", _report), ("sync", _push), ("publish", _publish)):
        try:
            step(folder, variable)
        except Exception as error:  # Hosts have been changed by now: not even a bug here may hide how that went.
            failures[playbook] = " ".join(str(error).split()) or type(error).__name__
    lines = []
    for playbook, failure in failures.items():
        command = Invocation.current().on_results(playbook, {"timer_results_run_id": folder.id})
        lines += [f"{failure} Then run this. {command.note}".strip(), command.line]
    return lines


def _report(folder: RunFolder, _variable: Variable) -> None:
    from ..report.outputs import write_outputs

    unreadable = write_outputs(folder).unreadable
    if unreadable:
        raise FleetclockError(unreadable[0])


def _push(folder: RunFolder, variable: Variable) -> None:
    url = results_setting(variable, "s3_url")
    if url:
        sync.push(Store(url, results_setting(variable, "s3_endpoint")), folder)


def _publish(folder: RunFolder, variable: Variable) -> None:
    if not results_setting(variable, "influxdb_url"):
        return
    server = Server.from_arguments({name: results_setting(variable, f"influxdb_{name}") for name in _INFLUXDB})
    require_library("influxdb_client")
    from ..publish.publishing import publish
    from ..publish.writer import Writer

    with influxdb_limit(results_setting(variable, "influxdb_seconds"), len(folder.host_files())):
        outcome = publish([folder], Writer(server).write)
    if left_out := [*outcome.problems, *outcome.warnings]:
        raise FleetclockError(left_out[0])
