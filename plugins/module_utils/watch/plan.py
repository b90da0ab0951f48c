"""What it takes to install or remove the check that systemd, or else cron, runs each minute."""

from __future__ import annotations

import hashlib
import json
import os
import posixpath
import re
import shlex
from typing import NamedTuple

from ..boot import owners, unit
from ..boot.files.plan import Diff, Draft, Medium, Plan
from ..boot.files.root import MAX_FILE_BYTES, Root, decode, encode
from ..boot.files.writer import missing_folders
from ..errors import FleetclockError
from .events import STATE_FOLDER

PROGRAM = "/usr/local/libexec/fleetclock/watch"
# For a host whose /usr/local is read-only. ostree keeps /usr/local there, so SELinux's policy labels the two alike.
PROGRAM_IN_VAR = "/var/usrlocal/libexec/fleetclock/watch"
SERVICE, TIMER = "fleetclock-watch.service", "fleetclock-watch.timer"
SERVICE_PATH, TIMER_PATH = f"/etc/systemd/system/{SERVICE}", f"/etc/systemd/system/{TIMER}"
LINK = f"/etc/systemd/system/timers.target.wants/{TIMER}"
# An image's first boot applies the presets, and some distributions' disable all that they do not name.
PRESET = "/etc/systemd/system-preset/10-fleetclock-watch.preset"
CRON_PATH = "/etc/cron.d/fleetclock-watch"
HEADING = "# Written by fleetclock; its watch playbook removes this file, with timer_watch_state=absent.\n"
TEXT_FILES = (SERVICE_PATH, TIMER_PATH, PRESET, CRON_PATH)

# CAP_SYSLOG opens the kernel's log, and CAP_DAC_OVERRIDE a textfile folder that belongs to the exporter's user.
_SERVICE = """\
[Unit]
Description=Check the clocksource

[Service]
Type=oneshot
ExecStart={program} --textfile-dir "{argument}"
TimeoutStartSec=55
SyslogIdentifier=fleetclock-watch
SyslogLevel=warning
ProtectHome=read-only
CapabilityBoundingSet=CAP_SYSLOG CAP_DAC_OVERRIDE
NoNewPrivileges=yes
DevicePolicy=closed
DeviceAllow=/dev/kmsg r
RestrictAddressFamilies=AF_UNIX
"""
# From systemd 249, LogLevelMax also keeps systemd's own lines about each run out of the journal.
_SANDBOX = """\
LogLevelMax=notice
StateDirectory=fleetclock-watch
ReadWritePaths="-{folder}"
ProtectSystem=strict
ProtectKernelTunables=yes
ProtectKernelModules=yes
ProtectControlGroups=yes
RestrictNamespaces=yes
"""
# The first systemd that knows all of those. 219 knows none, and 232 to 234 would leave the state folder read-only.
_SANDBOX_FROM = 236
_OLD_SANDBOX = """\
ReadWriteDirectories="-{folder}"
ProtectSystem=full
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


def for_systemd(program: str, textfile_dir: str, *, is_old: bool) -> dict[str, str]:
    folder = textfile_dir.replace('"', r"\"").replace("%", "%%")
    template = _SERVICE + (_OLD_SANDBOX if is_old else _SANDBOX)
    service = template.format(program=program, folder=folder, argument=folder.replace("$", "$$"))
    return {SERVICE_PATH: HEADING + service, TIMER_PATH: HEADING + _TIMER, PRESET: f"{HEADING}enable {TIMER}\n"}


def for_cron(program: str, textfile_dir: str) -> dict[str, str]:
    folder = shlex.quote(textfile_dir).replace("%", r"\%")
    return {CRON_PATH: f"{HEADING}* * * * * root {program} --textfile-dir {folder} 2>&1 | logger -t fleetclock-watch\n"}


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
    program: str = PROGRAM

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
    place = PROGRAM_IN_VAR if root.live and _is_read_only(root, PROGRAM) else PROGRAM
    if systemd:
        texts = for_systemd(place, textfile_dir, is_old=_has_old_systemd(root))
    else:
        texts = for_cron(place, textfile_dir)
    output = f"{textfile_dir}/{OUTPUTS[0]}"
    needed = [RECORD, place, output, *texts]
    if systemd:
        needed.append(LINK)
    created = sorted({*earlier.created_folders, *(name for path in needed for name in missing_folders(root, path))})

    # The record comes first, and what starts the check comes last.
    record = {"version": VERSION, **WatchRecord(textfile_dir, created)._asdict()}
    draft.write(RECORD, json.dumps(record, indent=1) + "\n")
    _remove_programs(draft)
    draft.write(place, decode(program))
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
    return WatchPlan(draft.plan(), traces, missing_folders(root, output), [], systemd, place)


def plan_removal(root: Root) -> WatchPlan:
    earlier, draft = _load(root), Draft(root)
    draft.write(LINK, None, Medium.SYMLINK)
    for path in TEXT_FILES:
        if not unit.is_foreign(root, path, HEADING):
            draft.write(path, None)
    _remove_programs(draft)
    draft.write(RECORD, None)
    folders = [*earlier.created_folders, STATE_FOLDER]
    return WatchPlan(draft.plan(), [*_outputs(root, earlier), *_state(root)], [], folders, unit.has_systemd(root))


def _remove_programs(draft: Draft) -> None:
    """Removes the program from both its places. A copy that came with a read-only image has to stay."""
    for path in (PROGRAM, PROGRAM_IN_VAR):
        if not (draft.root.live and _is_read_only(draft.root, path)):
            draft.write(path, None)


def _is_read_only(root: Root, path: str) -> bool:
    outermost_new = [*missing_folders(root, path), path][0]
    return bool(os.statvfs(root.outside(posixpath.dirname(outermost_new))).f_flag & os.ST_RDONLY)


def _has_old_systemd(root: Root) -> bool:
    """Reads systemd's version without running it, as an image demands. Since 231, it is in its library's name."""
    program = root.head("/usr/lib/systemd/systemd", MAX_FILE_BYTES) or root.head("/lib/systemd/systemd", MAX_FILE_BYTES)
    library = re.search(rb"libsystemd-shared-(\d{3})", program)
    return int(library[1]) < _SANDBOX_FROM if library else bool(program)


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
