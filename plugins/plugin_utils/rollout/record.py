"""Keeps a rollout's run folder true of each host from moment to moment, so that even a killed run leaves its record."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Skip
from ..commands import Invocation
from ..recording.change_run import open_change_run, write_change
from ..runs.run_folder import RunFolder
from ..runs.todo_lists import limit_line, list_path, write_lists
from .standing import Rollout, Standing
from .telling import change_record

STOP_REQUEST = "stop"


class ChangeRecorder:
    """For a tune or a revert. Its failures must not alter the rollout, so they are only told to `warn`."""

    def __init__(self, rollout: Rollout, warn: Callable[[str], None]) -> None:
        self._rollout, self._warn = rollout, warn

    def open(self, standings: Sequence[Standing], variable: Callable[[str], object]) -> None:
        """Makes the run folder, unless there is nothing to change and no host to list."""
        rollout = self._rollout
        if rollout.run is None and any(map(_is_news, standings)):
            kind = "tune" if any(one.member.goal == "tune" and one.who for one in standings) else rollout.terms.goal
            with self._surviving():
                rollout.run = open_change_run(kind, rollout.later_hosts, variable)
                folder = RunFolder(Path(rollout.run["path"]))
                rollout.stop_request = folder.path / STOP_REQUEST
                Invocation.current().save(folder)
        self.write_all(standings)

    def write(self, standing: Standing) -> None:
        run, folder, record = self._rollout.run, self._rollout.folder, change_record(standing)
        if run is None or folder is None:
            return
        with self._surviving():
            write_change(run, standing.member.name, standing.facts, record)
            # Before the host's turn, since the way back must have it whenever the run ends.
            if record["touched"] and standing.is_at_work:
                path = list_path(folder, "changed")
                path.parent.mkdir(exist_ok=True)
                with path.open("ab", buffering=0) as file:
                    file.write(f"{limit_line(standing.member.name)}\n".encode())

    def write_all(self, standings: Sequence[Standing]) -> None:
        """Brings every host's file, and the lists of changed and remaining hosts, up to date."""
        run, folder = self._rollout.run, self._rollout.folder
        if run is None or folder is None:
            return
        records = {one.member.name: change_record(one) for one in standings}
        with self._surviving():
            for one in standings:
                name = one.member.name
                written = (folder.read_host(name) or {}).get("change", {})
                if {**written, "recorded": ""} != {**records[name], "recorded": ""}:
                    write_change(run, name, one.facts, records[name])
            changed = [name for name, record in records.items() if record["touched"]]
            remaining = [name for name, record in records.items() if record["remaining"]]
            write_lists(folder, {"changed": changed, "remaining": [*remaining, *self._rollout.later_hosts]})

    def forget(self, names: Sequence[str]) -> None:
        """For hosts of a later batch that turned out not to run the role."""
        if folder := self._rollout.folder:
            with self._surviving():
                for name in names:
                    folder.host_path(name).unlink(missing_ok=True)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (FleetclockError, OSError) as error:
            self._warn(f"The rollout goes on, but its record is not complete. {error}")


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
            record["change"] = {**change_record(standing), "outcome": "waiting"}
    folder.write_host(record)


def _is_news(standing: Standing) -> bool:
    member, change = standing.member, standing.change
    return standing.status != "ok" or member.reopened or member.unwell or change["outcome"] == "changed"
