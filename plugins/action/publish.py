"""Sends runs to InfluxDB from the controller."""

from __future__ import annotations

import json
import shlex
from contextlib import closing
from typing import Any, ClassVar

from ..module_utils.errors import FleetclockError
from ..module_utils.influx.server import Server
from ..plugin_utils.libraries import require_library
from ..plugin_utils.runs.run_folder import find_run, list_runs, results_path
from ..plugin_utils.runtime.action import ControllerAction, say

_MAX_PROBLEMS_SHOWN = 20


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "results_dir": {"type": "str", "required": True},
        "run_id": {"type": "str"},
        "url": {"type": "str", "no_log": True},
        "bucket": {"type": "str", "default": "fleetclock"},
        "org": {"type": "str"},
        "token": {"type": "str", "no_log": True},
        "username": {"type": "str"},
        "password": {"type": "str", "no_log": True},
        "ca_cert": {"type": "str"},
        "validate_certs": {"type": "bool", "default": True},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if not arguments["url"]:
            raise FleetclockError("There is nowhere to publish to. Set timer_results_influxdb_url.")
        results_dir, run_id = arguments["results_dir"], arguments["run_id"]
        runs = [find_run(results_dir, run_id)] if run_id else list_runs(results_dir)
        server = None
        try:
            server = Server.from_arguments(arguments)
            require_library("influxdb_client")
            from ..plugin_utils.publish.publishing import publish
            from ..plugin_utils.publish.writer import Writer

            with closing(Writer(server)) as writer:
                outcome = publish(runs, (lambda batch: None) if self._task.check_mode else writer.write)
        except FleetclockError as error:
            raise FleetclockError(f"{error}\n{_how_to_publish_later(arguments, server, task_vars)}") from None

        verb = "Would publish" if self._task.check_mode else "Published"
        summary = f"{verb} {outcome.points} points of {outcome.runs} run(s) to {server.bucket} at {server.url}."
        result = {"runs": outcome.runs, "points": outcome.points, "warnings": outcome.warnings}
        if outcome.problems:
            return {**result, "failed": True, "msg": _listed(summary, outcome.problems)}
        say(summary)
        return result


def _listed(summary: str, problems: list[str]) -> str:
    more = len(problems) - _MAX_PROBLEMS_SHOWN
    rest = [f"... and {more} more."] if more > 0 else []
    return "\n".join([f"{summary} Left out:", *problems[:_MAX_PROBLEMS_SHOWN], *rest])


def _how_to_publish_later(arguments: dict[str, Any], server: Server | None, task_vars: dict[str, Any]) -> str:
    variables: dict[str, Any] = {
        "timer_results_dir": str(results_path(arguments["results_dir"])),
        "timer_results_run_id": arguments["run_id"],
    }
    if server:
        shown = ("url", "bucket", "org", "username", "ca_cert")
        variables.update({f"timer_results_influxdb_{name}": getattr(server, name) for name in shown})
    variables = {name: value for name, value in variables.items() if value}
    if not arguments["validate_certs"]:
        variables["timer_results_influxdb_validate_certs"] = False
    # The inventory comes along, as it may hold the secret.
    inventories = [part for source in task_vars.get("ansible_inventory_sources") or () for part in ("-i", source)]
    command = ["ansible-playbook", "fleetclock.timers.publish", *inventories, "-e", json.dumps(variables)]
    secret = ", giving the token or password as before" if not server or server.authorization() else ""
    return f"The results are whole on disk. Publish them later with this{secret}:\n{shlex.join(command)}"
