"""Copies runs to and from the bucket, and publishes them to InfluxDB. A failure says how to do it later."""

from __future__ import annotations

from typing import ContextManager, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.influx.server import Server
from ..bucket import sync
from ..collection import require_library
from ..commands import Invocation, PrintedCommand
from ..findings.acceptance import accepted_findings
from ..runs.run_folder import RunFolder, check_run_id, results_path
from ..runtime.action import say, warn
from ..runtime.watchdog import limited
from .settings import RunSettings

_MAX_PROBLEMS_SHOWN = 20
# A server that is busy may ask for five pauses of a minute. A sound one takes a host's points in a tenth of this.
_LEAST_SECONDS, _SECONDS_A_HOST = 330, 0.25


def pull(settings: RunSettings, *, newest: int, also: str = "") -> None:
    """Fetches the run that the settings name, the run `also`, and that many of the newest. It needs no bucket."""
    store = settings.store()
    if store is None:
        return
    names = [check_run_id(run_id) for run_id in (settings.run_id, also) if run_id]
    with _syncing(store.url):
        if newest:
            names += sync.runs_in(store, newest)
        for name in dict.fromkeys(names):
            sync.pull(store, RunFolder(results_path(settings.dir) / name))


def push(folders: Sequence[RunFolder], settings: RunSettings, own_hosts: Sequence[str] | None = None) -> None:
    """Sends runs to the bucket, if there is one. A slice sends its `own_hosts` alone."""
    store = settings.store()
    if store is None:
        return
    with _syncing(store.url):
        for folder in folders:
            try:
                sync.push(store, folder, None if own_hosts is None else map(folder.host_path, own_hosts))
            except FleetclockError as error:
                later = _later("sync", folders, s3_url=settings.s3_url, s3_endpoint=settings.s3_endpoint)
                raise FleetclockError(
                    f"{error} The run is whole in {folder.path}. Send it later with:\n{later}"
                ) from error


def publish(folders: Sequence[RunFolder], settings: RunSettings, *, check_mode: bool = False) -> None:
    """Raises unless all of their points were written."""
    server = None
    try:
        server = settings.server()
        require_library("influxdb_client")
        from ..publish import publishing
        from ..publish.writer import Writer

        writer = Writer(server)
        accepted = accepted_findings(settings.acknowledgements) if settings.acknowledgements else None
        with influxdb_limit(settings.influxdb_seconds, sum(len(folder.host_files()) for folder in folders)):
            outcome = publishing.publish(folders, (lambda batch: None) if check_mode else writer.write, accepted)
    except FleetclockError as error:
        raise FleetclockError(f"{error}\n{_how_to_publish_later(folders, settings, server)}") from None
    for text in outcome.warnings:
        warn(text)
    verb = "Would publish" if check_mode else "Published"
    summary = f"{verb} {outcome.points} points of {outcome.runs} run(s) to {server.bucket} at {server.url}."
    if outcome.problems:
        lines = [f"{summary} Left out:", *outcome.problems[:_MAX_PROBLEMS_SHOWN]]
        if len(outcome.problems) > _MAX_PROBLEMS_SHOWN:
            lines.append(f"... and {len(outcome.problems) - _MAX_PROBLEMS_SHOWN} more.")
        raise FleetclockError("\n".join(lines))
    say(summary)


def influxdb_limit(seconds: float, host_files: int = 0) -> ContextManager[None]:
    """An overall limit on talking to InfluxDB, since a socket's starts afresh with every byte. With 0 seconds, it
    grows with the work."""
    seconds = seconds or _LEAST_SECONDS + _SECONDS_A_HOST * host_files
    message = (
        f"InfluxDB had not finished after {seconds:.0f} s. Check the server and the way to it, or raise "
        "timer_results_influxdb_seconds."
    )
    return limited(lambda _seconds: None, limit=seconds, otherwise=message)


def _syncing(url: str) -> ContextManager[None]:
    return limited(lambda spent: say(f"Syncing with {url}: {spent} s so far"))


def _how_to_publish_later(folders: Sequence[RunFolder], settings: RunSettings, server: Server | None) -> str:
    variables: dict[str, object] = {"acknowledgements": settings.acknowledgements or ""}
    if server:
        for name in ("url", "bucket", "org", "username", "ca_cert"):
            variables[f"influxdb_{name}"] = getattr(server, name)
    if not settings.influxdb_validate_certs:
        variables["influxdb_validate_certs"] = False
    secret = ", giving the token or password as before" if not server or server.authorization() else ""
    command = _later("publish", folders, **variables)
    return f"The results are whole on disk. Publish them later with this{secret}:\n{command}"


def _later(playbook: str, folders: Sequence[RunFolder], **settings: object) -> PrintedCommand:
    """The command that sends those runs. It names the settings, which may come from a play that it does not run."""
    given = {"dir": str(folders[0].path.parent), "run_id": folders[0].id if len(folders) == 1 else "", **settings}
    variables = {f"timer_results_{name}": value for name, value in given.items() if value != ""}
    return Invocation.current().on_results(playbook, variables)
