"""Sends runs to InfluxDB from the controller."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.influx.server import Server
from ..plugin_utils.commands import Invocation
from ..plugin_utils.libraries import require_library
from ..plugin_utils.recording.own_runs import newest_runs, only_pretended
from ..plugin_utils.runs.run_folder import find_run, list_runs, results_path
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.arguments import SECRET
from ..plugin_utils.runtime.time_limit import influxdb_limit

_MAX_PROBLEMS_SHOWN = 20


class Arguments(NamedTuple):
    results_dir: str
    run_id: str | None = None
    own_runs: bool = False
    required: bool = True
    url: Annotated[str | None, SECRET] = None
    bucket: str = "fleetclock"
    org: str | None = None
    token: Annotated[str | None, SECRET] = None
    username: str | None = None
    password: Annotated[str | None, SECRET] = None
    ca_cert: str | None = None
    validate_certs: bool = True
    seconds: float = 0


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.own_runs and only_pretended():
            return {"skipped": True, "msg": "Check mode wrote no run to publish."}
        try:
            return {"published": not self.check_mode, **self._publish(arguments)}
        except FleetclockError as error:
            if arguments.required:
                raise
            return {"published": False, "warnings": [f"The run was not published. {error}"]}

    def _publish(self, arguments: Arguments) -> TaskResult:
        if not arguments.url:
            raise FleetclockError("There is nowhere to publish to. Set timer_results_influxdb_url.")
        results_dir, run_id = arguments.results_dir, arguments.run_id
        runs = newest_runs(self.play_hosts, or_of_any=False) if arguments.own_runs else []
        if len(runs) > 1:
            arguments = arguments._replace(run_id=None)
        runs = runs or ([find_run(results_dir, run_id)] if run_id else list_runs(results_dir))
        server = None
        try:
            server = Server.from_arguments(arguments._asdict())
            require_library("influxdb_client")
            from ..plugin_utils.publish.publishing import publish
            from ..plugin_utils.publish.writer import Writer

            writer = Writer(server)
            with influxdb_limit(arguments.seconds, sum(len(run.host_files()) for run in runs)):
                outcome = publish(runs, (lambda batch: None) if self.check_mode else writer.write)
        except FleetclockError as error:
            raise FleetclockError(f"{error}\n{_how_to_publish_later(arguments, server)}") from None

        verb = "Would publish" if self.check_mode else "Published"
        summary = f"{verb} {outcome.points} points of {outcome.runs} run(s) to {server.bucket} at {server.url}."
        result: TaskResult = {"runs": outcome.runs, "points": outcome.points, "warnings": outcome.warnings}
        if outcome.problems and not arguments.required:
            raise FleetclockError(_listed(summary, outcome.problems))
        if outcome.problems:
            return {**result, "failed": True, "published": False, "msg": _listed(summary, outcome.problems)}
        say(summary)
        return result


def _listed(summary: str, problems: list[str]) -> str:
    more = len(problems) - _MAX_PROBLEMS_SHOWN
    rest = [f"... and {more} more."] if more > 0 else []
    return "\n".join([f"{summary} Left out:", *problems[:_MAX_PROBLEMS_SHOWN], *rest])


def _how_to_publish_later(arguments: Arguments, server: Server | None) -> str:
    variables: dict[str, object] = {
        "timer_results_dir": str(results_path(arguments.results_dir)),
        "timer_results_run_id": arguments.run_id,
    }
    if server:
        shown = ("url", "bucket", "org", "username", "ca_cert")
        variables.update({f"timer_results_influxdb_{name}": getattr(server, name) for name in shown})
    variables = {name: value for name, value in variables.items() if value}
    if not arguments.validate_certs:
        variables["timer_results_influxdb_validate_certs"] = False
    command = Invocation.current().on_results("publish", variables)
    secret = ", giving the token or password as before" if not server or server.authorization() else ""
    return f"The results are whole on disk. Publish them later with this{secret}:\n{command}"
