"""What it takes to install or remove the check, on a running host or in an image."""

from __future__ import annotations

import hashlib
import json
import posixpath
from typing import NamedTuple

from ..boot import owners, unit
from ..boot.files.plan import Diff, Draft, Medium, Plan
from ..boot.files.root import Root, decode, encode
from ..boot.files.writer import missing_folders
from ..errors import FleetclockError
from . import schedule
from .events import STATE_FOLDER

RECORD = "/etc/fleetclock/watch.json"
VERSION = 1
OUTPUTS = ("fleetclock.prom", "fleetclock.influx")


class Record(NamedTuple):
    """What removal must know."""

    textfile_dir: str | None
    created_folders: list[str]


class WatchPlan(NamedTuple):
    files: Plan
    # What the check itself has written, and must go.
    traces: list[str]
    folders_to_make: list[str]
    folders_to_remove: list[str]
    uses_systemd: bool

    @property
    def changed(self) -> bool:
        return bool(self.files.changed or self.traces or self.folders_to_make)

    def diff(self) -> list[Diff]:
        changes = [
            change._replace(before=_summary(change.before), after=_summary(change.after))
            if change.path.endswith("/fleetclock/watch")
            else change
            for change in self.files.changes
        ]
        return Plan(changes).diff()


def plan_install(root: Root, program: bytes, textfile_dir: str) -> WatchPlan:
    owners.refuse_if_owned(root, only_etc=True)
    earlier, draft, systemd = _load(root), Draft(root), unit.has_systemd(root)
    if not systemd and not root.is_dir("/etc/cron.d"):
        raise FleetclockError("This host has neither systemd nor /etc/cron.d. Install cron or cronie, and run again.")
    if root.exists(textfile_dir) and not root.is_dir(textfile_dir):
        raise FleetclockError(f"timer_watch_textfile_dir is {textfile_dir}, which is a file. Name a folder.")
    foreign = [path for path in schedule.TEXT_FILES if unit.is_foreign(root, path, schedule.HEADING)]
    if foreign:
        raise FleetclockError(f"{foreign[0]} is masked, or was not written by fleetclock. Unmask or remove it.")
    texts = schedule.for_systemd(textfile_dir) if systemd else schedule.for_cron(textfile_dir)
    output = f"{textfile_dir}/{OUTPUTS[0]}"
    needed = [RECORD, schedule.PROGRAM, output, *texts, *([schedule.LINK] if systemd else [])]
    created = sorted({*earlier.created_folders, *(name for path in needed for name in missing_folders(root, path))})

    # The record comes first, and what starts the check comes last.
    record = {"version": VERSION, **Record(textfile_dir, created)._asdict()}
    draft.write(RECORD, json.dumps(record, indent=1) + "\n")
    draft.write(schedule.PROGRAM, decode(program))
    for path in schedule.TEXT_FILES:
        draft.write(path, texts.get(path))
    draft.write(schedule.LINK, schedule.TIMER_PATH if systemd else None, Medium.SYMLINK)
    owners.refuse_stores(draft.plan().changes)

    # An image must not carry its builder's figures.
    outdated = not root.live or earlier.textfile_dir != textfile_dir
    traces = [*(_outputs(root, earlier) if outdated else []), *([] if root.live else _state(root))]
    return WatchPlan(draft.plan(), traces, missing_folders(root, output), [], systemd)


def plan_removal(root: Root) -> WatchPlan:
    earlier, draft = _load(root), Draft(root)
    draft.write(schedule.LINK, None, Medium.SYMLINK)
    for path in schedule.TEXT_FILES:
        if not unit.is_foreign(root, path, schedule.HEADING):
            draft.write(path, None)
    draft.write(schedule.PROGRAM, None)
    draft.write(RECORD, None)
    folders = [*earlier.created_folders, STATE_FOLDER]
    return WatchPlan(draft.plan(), [*_outputs(root, earlier), *_state(root)], [], folders, unit.has_systemd(root))


def _outputs(root: Root, record: Record) -> list[str]:
    """Copies that a killed check had staged are among them."""
    staged = tuple(f".{name}.new-" for name in OUTPUTS)
    names = root.names(record.textfile_dir) if record.textfile_dir else []
    return [f"{record.textfile_dir}/{name}" for name in names if name in OUTPUTS or name.startswith(staged)]


def _state(root: Root) -> list[str]:
    return [posixpath.join(STATE_FOLDER, name) for name in root.names(STATE_FOLDER)]


def _load(root: Root) -> Record:
    text = root.read(RECORD)
    if text is None:
        return Record(None, [])
    try:
        fields = json.loads(text)
        if fields["version"] != VERSION:
            raise FleetclockError(
                f"{RECORD} has format {fields['version']!r}, and this fleetclock reads {VERSION}. "
                "Use the release that wrote it."
            )
        return Record(str(fields["textfile_dir"]), [str(folder) for folder in fields["created_folders"]])
    except (ValueError, KeyError, TypeError) as error:
        raise FleetclockError(f"{RECORD} is damaged ({error}). Remove it, and run again.") from error


def _summary(program: str | None) -> str | None:
    return program and f"a program with SHA-256 {hashlib.sha256(encode(program)).hexdigest()}\n"
