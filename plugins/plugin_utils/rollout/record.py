"""Keeps a rollout's run folder true of each host from moment to moment, so that even a killed run leaves its record."""

from __future__ import annotations

from contextlib import contextmanager
from datetime import datetime, timezone
from typing import Callable, Iterator, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import ChangeRecord, HostFile, Run, Skip
from ..live_run.opening import start_change
from ..live_run.settings import RunSettings, Variable, read
from ..live_run.state import LiveRun
from ..runs.host_file import new_host_file
from ..runs.run_folder import RunFolder
from ..runs.todo_lists import limit_line, list_path, write_lists
from .standing import Standing, no_change

_UNTOUCHED = ("unchanged", "left_alone", "waiting")


class ChangeRecorder:
    """Writes the run folder of a tune or a revert. Its failures must not alter the rollout, so they only `warn`."""

    def __init__(self, run: LiveRun, warn: Callable[[str], None]) -> None:
        self._run, self._warn = run, warn

    def open(self, standings: Sequence[Standing], later_hosts: Sequence[str], variable: Variable) -> None:
        """Makes the folder, unless there is nothing to change and no host to list."""
        run = self._run
        if run.path or not any(map(_is_news, standings)):
            return
        goals = {one.member.goal for one in standings if one.who}
        with self._surviving():
            folder, section, _hosts = start_change(
                "revert" if goals == {"revert"} else run.kind, read(RunSettings, variable)
            )
            run.path, run.section = str(folder.path), section
            run.save()
            for name in later_hosts:
                folder.write_host(change_file(section, name, {}, {**no_change("waiting"), "remaining": True}))

    def write(self, standing: Standing) -> None:
        folder, section, record = self._run.folder, self._run.section, standing.record()
        if folder is None or section is None:
            return
        with self._surviving():
            folder.write_host(change_file(section, standing.member.name, standing.facts, record))
            # Before the host's turn, since the way back must have it whenever the run ends.
            if record["touched"] and standing.is_at_work:
                path = list_path(folder, "changed")
                path.parent.mkdir(exist_ok=True)
                with path.open("ab", buffering=0) as file:
                    file.write(f"{limit_line(standing.member.name)}\n".encode())

    def write_all(self, standings: Sequence[Standing], later_hosts: Sequence[str]) -> None:
        """Brings every host's file, and the lists of changed and remaining hosts, up to date."""
        folder = self._run.folder
        if folder is None:
            return
        records = {one.member.name: one.record() for one in standings}
        with self._surviving():
            for one in standings:
                written = (folder.read_host(one.member.name) or {}).get("change", {})
                if {**written, "recorded": ""} != {**records[one.member.name], "recorded": ""}:
                    self.write(one)
            changed = [name for name, record in records.items() if record["touched"]]
            remaining = [name for name, record in records.items() if record["remaining"]]
            write_lists(folder, {"changed": changed, "remaining": [*remaining, *later_hosts]})

    def forget(self, names: Sequence[str]) -> None:
        """Removes the files of hosts of a later batch that turned out not to run the role."""
        if folder := self._run.folder:
            with self._surviving():
                for name in names:
                    folder.host_path(name).unlink(missing_ok=True)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (FleetclockError, OSError) as error:
            self._warn(f"The rollout goes on, but its record is not complete. {error}")


def change_file(run: Run, name: str, facts: HostFacts, change: ChangeRecord) -> HostFile:
    """A host's file. `facts` may be from before the change: the source in use is taken from `change`."""
    outcome = change["outcome"]
    if outcome in ("failed", "unreachable"):
        record = new_host_file(run, name, status=outcome, error=change["note"] or "No reason was recorded.")
    else:
        record = new_host_file(run, name)
    host = record["host"] = {**facts, **record["host"]}
    if "clocksource" in host and (change["after"] or outcome not in _UNTOUCHED):
        host["clocksource"] = {**host["clocksource"], "current": change["after"]}
    # A rollout can take hours, so the run's start does not say when this host changed.
    record["change"] = {**change, "recorded": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    return record


def add_to_comparison(folder: RunFolder, standing: Standing) -> None:
    """Writes into a host's file of a compare or a qualify what was left out there, and why."""
    record = folder.read_host(standing.member.name)
    if record is None:
        return
    record["skipped"] += [Skip(what=name, reason=reason) for name, reason in standing.left_out.items()]
    host, note = record["host"], standing.error or standing.change["note"]
    if standing.status != "ok" or host.get("pending"):
        host.pop("pending", None)
        lost = "unreachable" in (standing.status, host["status"])
        host.update({"status": "unreachable" if lost else "failed", "error": note})
        # It is not at fault, so the play does not fail it.
        if standing.status in ("ok", "waiting") and not standing.fails:
            record["change"] = {**standing.record(), "outcome": "waiting"}
    folder.write_host(record)


def _is_news(standing: Standing) -> bool:
    member, change = standing.member, standing.change
    return standing.status != "ok" or member.reopened or member.unwell or change["outcome"] == "changed"
