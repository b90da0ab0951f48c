"""The runs that this ansible-playbook command has opened. A host's variable knows only that host's."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Sequence, TypedDict, cast

from ..runs.run_folder import RunFolder
from ..runtime.action import scratch_folder
from .open_run import OpenRun


class _Opened(TypedDict):
    task: str
    run: OpenRun
    hosts: list[str]


def note_run(task_id: str, run: OpenRun, hosts: list[str]) -> None:
    with _path().open("a") as file:
        file.write(json.dumps(_Opened(task=task_id, run=run, hosts=hosts)) + "\n")


def run_of_task(task_id: str) -> OpenRun | None:
    return next((one["run"] for one in _opened() if one["task"] == task_id), None)


def only_pretended() -> bool:
    """Whether all that were opened were in check mode, which writes nothing."""
    opened = _opened()
    return bool(opened) and not any(one["run"]["path"] for one in opened)


def newest_runs(hosts: Sequence[str], *, or_of_any: bool, kinds: Sequence[str] | None = None) -> list[RunFolder]:
    """Each host's newest, oldest first. With `or_of_any`, a play on other hosts gets those of all hosts."""
    opened = [one for one in _opened() if one["run"]["path"] and (kinds is None or one["run"]["kind"] in kinds)]
    newest = {host: one["run"]["path"] for one in opened for host in one["hosts"]}
    wanted = {newest[host] for host in hosts if host in newest} or set(newest.values() if or_of_any else ())
    return [RunFolder(Path(path)) for path in dict.fromkeys(one["run"]["path"] for one in opened) if path in wanted]


def _opened() -> list[_Opened]:
    return [cast(_Opened, json.loads(line)) for line in _path().read_bytes().splitlines()] if _path().exists() else []


def _path() -> Path:
    return scratch_folder() / "runs"
