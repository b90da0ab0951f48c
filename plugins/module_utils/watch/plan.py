"""What it takes to install or remove the check that systemd, or else cron, runs each minute."""

from __future__ import annotations

import hashlib
import json
import posixpath
import shlex
from typing import NamedTuple

from ..boot import owners, unit
from ..boot.files.plan import Diff, Draft, Medium, Plan
from ..boot.files.root import Root, decode, encode
from ..boot.files.writer import missing_folders
from ..errors import FleetclockError
from .events import STATE_FOLDER

PROGRAM = "/usr/local/libexec/fleetclock/watch"
SERVICE, TIMER = "fleetclock-watch.service", "fleetclock-watch.timer"
SERVICE_PATH, TIMER_PATH = f"/etc/systemd/system/{SERVICE}", f"/etc/systemd/system/{TIMER}"
LINK = f"/etc/systemd/system/timers.target.wants/{TIMER}"
# An image's first boot applies the presets, and some distributions' disable all that they do not name.
PRESET = "/etc/systemd/system-preset/10-fleetclock-watch.preset"
CRON_PATH = "/etc/cron.d/fleetclock-watch"
HEADING = "# Written by fleetclock; its watch playbook removes this file, with timer_watch_state=absent.\n"
TEXT_FILES = (SERVICE_PATH, TIMER_PATH, PRESET, CRON_PATH)

# LogLevelMax keeps systemd's own two lines a minute out of the journal. CAP_SYSLOG opens the kernel's log, and
# CAP_DAC_OVERRIDE a textfile folder that belongs to the exporter's user.
_SERVICE = """\
[Unit]
Description=Check the clocksource

[Service]
Type=oneshot
ExecStart={program} --textfile-dir "{argument}"
TimeoutStartSec=55
SyslogIdentifier=fleetclock-watch
SyslogLevel=warning
LogLevelMax=notice
StateDirectory=fleetclock-watch
ReadWritePaths="-{folder}"
ProtectSystem=strict
ProtectHome=read-only
ProtectKernelTunables=yes
ProtectKernelModules=yes
ProtectControlGroups=yes
CapabilityBoundingSet=CAP_SYSLOG CAP_DAC_OVERRIDE
NoNewPrivileges=yes
DevicePolicy=closed
DeviceAllow=/dev/kmsg r
RestrictAddressFamilies=AF_UNIX
RestrictNamespaces=yes
"""
# Not by the calendar: a wall clock that is stepped back would hold up the check that is to report it.
_TIMER = """\
[Unit]
Description=Check the clocksource each minute

[Timer]
OnActiveSec=10
OnUnitActiveSec=1min
AccuracySec=1s

[Install]
WantedBy=timers.target
"""

RECORD = "/etc/fleetclock/watch.json"
VERSION = 1
OUTPUTS = ("fleetclock.prom", "fleetclock.influx")


def for_systemd(textfile_dir: str) -> dict[str, str]:
    folder = textfile_dir.replace('"', r"\"").replace("%", "%%")
    service = _SERVICE.format(program=PROGRAM, folder=folder, argument=folder.replace("$", "$$"))
    return {SERVICE_PATH: HEADING + service, TIMER_PATH: HEADING + _TIMER, PRESET: f"{HEADING}enable {TIMER}\n"}


def for_cron(textfile_dir: str) -> dict[str, str]:
    folder = shlex.quote(textfile_dir).replace("%", r"\%")
    return {CRON_PATH: f"{HEADING}* * * * * root {PROGRAM} --textfile-dir {folder} 2>&1 | logger -t fleetclock-watch\n"}


class WatchRecord(NamedTuple):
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
        changes = []
        for change in self.files.changes:
            if change.path.endswith("/fleetclock/watch"):
                change = change._replace(before=_summary(change.before), after=_summary(change.after))
            changes.append(change)
        return Plan(changes).diff()


def plan_install(root: Root, program: bytes, textfile_dir: str) -> WatchPlan:
    owners.refuse_if_owned(root, only_etc=True)
    earlier, draft, systemd = _load(root), Draft(root), unit.has_systemd(root)
    if not systemd and not root.is_dir("/etc/cron.d"):
        raise FleetclockError("This host has neither systemd nor /etc/cron.d. Install cron or cronie, and run again.")
    if root.exists(textfile_dir) and not root.is_dir(textfile_dir):
        raise FleetclockError(f"timer_watch_textfile_dir is {textfile_dir}, which is a file. Name a folder.")
    foreign = [path for path in TEXT_FILES if unit.is_foreign(root, path, HEADING)]
    if foreign:
        raise FleetclockError(f"{foreign[0]} is masked, or was not written by fleetclock. Unmask or remove it.")
    texts = for_systemd(textfile_dir) if systemd else for_cron(textfile_dir)
    output = f"{textfile_dir}/{OUTPUTS[0]}"
    needed = [RECORD, PROGRAM, output, *texts]
    if systemd:
        needed.append(LINK)
    created = sorted({*earlier.created_folders, *(name for path in needed for name in missing_folders(root, path))})

    # The record comes first, and what starts the check comes last.
    record = {"version": VERSION, **WatchRecord(textfile_dir, created)._asdict()}
    draft.write(RECORD, json.dumps(record, indent=1) + "\n")
    draft.write(PROGRAM, decode(program))
    for path in TEXT_FILES:
        draft.write(path, texts.get(path))
    link_target = TIMER_PATH if systemd else None
    draft.write(LINK, link_target, Medium.SYMLINK)
    owners.refuse_stores(draft.plan().changes)

    traces = []
    if not root.live:
        # An image must not carry its builder's figures.
        traces = [*_outputs(root, earlier), *_state(root)]
    elif earlier.textfile_dir != textfile_dir:
        traces = _outputs(root, earlier)
    return WatchPlan(draft.plan(), traces, missing_folders(root, output), [], systemd)


def plan_removal(root: Root) -> WatchPlan:
    earlier, draft = _load(root), Draft(root)
    draft.write(LINK, None, Medium.SYMLINK)
    for path in TEXT_FILES:
        if not unit.is_foreign(root, path, HEADING):
            draft.write(path, None)
    draft.write(PROGRAM, None)
    draft.write(RECORD, None)
    folders = [*earlier.created_folders, STATE_FOLDER]
    return WatchPlan(draft.plan(), [*_outputs(root, earlier), *_state(root)], [], folders, unit.has_systemd(root))


def _outputs(root: Root, record: WatchRecord) -> list[str]:
    """Lists the files that the check wrote, with the copies that a killed check had staged."""
    staged = tuple(f".{name}.new-" for name in OUTPUTS)
    names = root.names(record.textfile_dir) if record.textfile_dir else []
    return [f"{record.textfile_dir}/{name}" for name in names if name in OUTPUTS or name.startswith(staged)]


def _state(root: Root) -> list[str]:
    return [posixpath.join(STATE_FOLDER, name) for name in root.names(STATE_FOLDER)]


def _load(root: Root) -> WatchRecord:
    text = root.read(RECORD)
    if text is None:
        return WatchRecord(None, [])
    try:
        fields = json.loads(text)
        if fields["version"] != VERSION:
            raise FleetclockError(
                f"{RECORD} has format {fields['version']!r}, and this fleetclock reads {VERSION}. "
                "Use the release that wrote it."
            )
        return WatchRecord(str(fields["textfile_dir"]), [str(folder) for folder in fields["created_folders"]])
    except (ValueError, KeyError, TypeError) as error:
        raise FleetclockError(f"{RECORD} is damaged ({error}). Remove it, and run again.") from error


def _summary(program: str | None) -> str | None:
    if not program:
        return program
    return f"a program with SHA-256 {hashlib.sha256(encode(program)).hexdigest()}\n"
