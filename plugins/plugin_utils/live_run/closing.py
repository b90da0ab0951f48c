"""Closes a run: makes its report, sends it to the bucket and to InfluxDB, and says which hosts the play is to fail."""

from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile
from ..census.gains import add_cores_won
from ..findings.acceptance import accepted_in, is_accepted
from ..findings.finding import rank
from ..regressions.acknowledgements import Acknowledgement
from ..runs.host_file import is_change
from ..runs.run_folder import RunFolder
from ..runtime.action import ControllerAction, say, warn
from ..runtime.terminal import say_last
from ..settings.values import setting_of
from ..text.printing import printable
from . import sending
from .settings import RunSettings, Variable, read
from .state import Failure, LiveRun

if TYPE_CHECKING:
    from ..report.fleet import FleetView


def close_run(run: LiveRun, action: ControllerAction[Any], *, is_last: bool) -> Mapping[str, Failure]:
    """Returns the failures among the hosts of the batch. They are raised last, since a failed host runs no task."""
    folder = run.folder
    if folder is None:
        return run.failures
    if is_change(run.section):
        close_change(folder, action.variable)
        return run.failures
    settings = read(RunSettings, action.variable)
    fleet = report(folder, is_last=is_last)
    sending.push([folder], settings, action.play_hosts if settings.slice else None)
    publish_if_set(folder, settings)
    return {**_failures(fleet, action), **run.failures}


def close_change(folder: RunFolder, variable: Variable) -> None:
    """Hosts have been changed by now, so each step is tried, and none may fail the play or hide how the change went."""
    from ..report.sections.change import gain_sentence

    with _surviving():
        add_cores_won(folder)
    with _surviving():
        if won := gain_sentence(report(folder, quietly=True)):
            say_last(won)
    with _surviving():
        sending.push([folder], read(RunSettings, variable))
    with _surviving():
        publish_if_set(folder, read(RunSettings, variable)._replace(must_publish=True))


def report(folder: RunFolder, *, quietly: bool = False, is_last: bool = True) -> FleetView:
    """Writes all that is made from the host files, and prints the summary."""
    from ..report.outputs import write_outputs
    from ..report.terminal import summary

    fleet = write_outputs(folder)
    for text in fleet.warnings:
        warn(text)
    if not quietly:
        say_last(summary(fleet, is_last=is_last))
    if fleet.unreadable:
        raise FleetclockError(f"The report leaves out these files. {' '.join(fleet.unreadable)}")
    return fleet


def publish_if_set(folder: RunFolder, settings: RunSettings, *, check_mode: bool = False) -> None:
    """Publishes a run where there is an InfluxDB. A failure is a warning, unless the run must be published."""
    if not settings.influxdb_url:
        return
    try:
        sending.publish([folder], settings, check_mode=check_mode)
    except FleetclockError as error:
        if settings.must_publish:
            raise
        _tell("The run was not published.", error)


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _tell("The record of this change is not complete, which does not affect the hosts.", error)


def _tell(warning: str, error: Exception) -> None:
    warn(warning)
    # A warning would be folded, and a command in it too.
    say("\n".join(map(printable, (str(error) or type(error).__name__).splitlines())))


def _failures(fleet: FleetView, action: ControllerAction[Any]) -> dict[str, Failure]:
    """Holds each host of the batch against its own limits."""
    records = {host.name: host.record for host in fleet.hosts}
    absent_percent = 100 * fleet.count("unreachable") / len(fleet.hosts)
    accepted = accepted_in(fleet.folder)
    failures = {}
    doubtful = []
    for name in action.batch:
        record = records.get(name)
        if record is None:
            failures[name] = Failure(message="The run has no file for this host.", unreachable=False)
        # A rollout that stops fails only the host that is the cause, and gives those that remain a `change`.
        elif "change" not in record and (record["findings"] or record["host"]["status"] != "ok"):
            doubtful.append(name)
    for variables in action.host_variables(doubtful):
        if failure := _failure(records[variables.host], variables, absent_percent, accepted):
            failures[variables.host] = failure
    return failures


def _failure(
    record: HostFile, variable: Variable, absent_percent: float, accepted: Sequence[Acknowledgement]
) -> Failure | None:
    host = record["host"]
    if host["status"] == "unreachable":
        if absent_percent <= setting_of("timer_results_max_unreachable_percent", host["name"], variable):
            return None
        return Failure(message=str(host["error"]), unreachable=True)
    if host["status"] != "ok":
        return Failure(message=str(host["error"]), unreachable=False)
    level = setting_of("timer_results_fail_on", host["name"], variable)
    if level == "never":
        return None
    failing = [
        f"{found['id']}: {found['message']}"
        for found in record["findings"]
        if rank(found["severity"]) >= rank(level) and not is_accepted(found, record, accepted)
    ]
    return Failure(message=" ".join(failing), unreachable=False) if failing else None
