"""Persistence by an early systemd unit, for hosts whose command line is not theirs to edit."""

from __future__ import annotations

import re

from ..advice import boot_rule
from ..errors import FleetclockError
from .files.plan import Draft, Medium
from .files.root import Root
from .refusal import Refusal

NAME = "fleetclock-clocksource.service"
PATH = f"/etc/systemd/system/{NAME}"
LINK = f"/etc/systemd/system/sysinit.target.wants/{NAME}"
# An image's first boot applies the presets, and some distributions' disable all that they do not name.
PRESET = "/etc/systemd/system-preset/10-fleetclock.preset"
# In place of a name, the unit can run a rule that picks by platform.
AUTO = "auto"
RULE = "/etc/fleetclock/clocksource-rule.sh"

_HEADING = "# Written by fleetclock; its revert playbook removes this file.\n"
# Nothing waits for a simple service, and the '-' keeps it from failing. It tries for a while, because tsc is offered
# only once it is calibrated. It never writes a name that is not offered: the kernel would take that as a new choice.
_UNIT = """\
[Unit]
Description=Select the clocksource: {name}
DefaultDependencies=no
ConditionVirtualization=!container
ConditionPathExists=/sys/devices/system/clocksource/clocksource0/current_clocksource
Conflicts=shutdown.target
Before=shutdown.target

[Service]
Type=simple
Environment=CLOCKSOURCE={name}
{command}
[Install]
WantedBy=sysinit.target
"""
_RUN_RULE = f"SyslogIdentifier=fleetclock\nExecStart=-/bin/sh {RULE}\n"
_WRITE_NAME = """\
ExecStart=-/bin/sh -c 'cd /sys/devices/system/clocksource/clocksource0 || exit 0; \\
  for pause in 1 1 1 1 2 4 20 0; do \\
    for offered in $$(cat available_clocksource); do \\
      if [ "$$offered" = "$$CLOCKSOURCE" ]; then echo "$$offered" > current_clocksource; exit 0; fi; \\
    done; \\
    sleep $$pause; \\
  done; \\
  echo "$$CLOCKSOURCE is not offered, so the kernel keeps its own choice"'
"""


def select(draft: Draft, name: str) -> None:
    _check(draft.root)
    draft.write(RULE, _HEADING + boot_rule.script() if name == AUTO else None)
    draft.write(PATH, _HEADING + _UNIT.format(name=name, command=_RUN_RULE if name == AUTO else _WRITE_NAME))
    draft.write(PRESET, f"{_HEADING}enable {NAME}\n")
    draft.write(LINK, PATH, Medium.SYMLINK)


def take_back(draft: Draft) -> None:
    if not is_foreign(draft.root):
        draft.write(LINK, None, Medium.SYMLINK)
        draft.write(PRESET, None)
        draft.write(PATH, None)
        draft.write(RULE, None)


def selected(root: Root) -> str | None:
    """The name that the unit will write at the next boot, or AUTO."""
    if is_foreign(root) or not root.link_target(LINK):
        return None
    match = re.search(r"(?m)^Environment=CLOCKSOURCE=(\S+)", root.read(PATH) or "")
    return match[1] if match else None


def has_systemd(root: Root) -> bool:
    if root.live:
        return root.is_dir("/run/systemd/system")
    programs = ("/usr/lib/systemd/systemd", "/lib/systemd/systemd")
    return not root.exists("/sbin/init") or any(map(root.exists, programs))


def is_foreign(root: Root, path: str = PATH, heading: str = _HEADING) -> bool:
    """Whether the file is masked, or was written by someone else."""
    return bool(root.link_target(path)) or not (root.read(path) or heading).startswith(heading)


def _check(root: Root) -> None:
    if is_foreign(root):
        raise FleetclockError(f"{PATH} is masked, or was not written by fleetclock. Unmask or remove it.")
    if not root.is_dir("/etc"):
        raise FleetclockError("This root has no /etc. For an ostree image, name the folder of the deployment.")
    if not has_systemd(root):
        raise Refusal(f"{PATH} would never run: /sbin/init is not systemd.")
    mount = root.mount_of(PATH)
    if mount and mount.filesystem in ("tmpfs", "ramfs"):
        raise Refusal(f"{PATH} would not outlast a reboot: {mount.point} is kept in memory.")
