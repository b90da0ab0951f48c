"""The files that make systemd, or else cron, run the check each minute."""

from __future__ import annotations

import shlex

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


def for_systemd(textfile_dir: str) -> dict[str, str]:
    folder = textfile_dir.replace('"', r"\"").replace("%", "%%")
    service = _SERVICE.format(program=PROGRAM, folder=folder, argument=folder.replace("$", "$$"))
    return {SERVICE_PATH: HEADING + service, TIMER_PATH: HEADING + _TIMER, PRESET: f"{HEADING}enable {TIMER}\n"}


def for_cron(textfile_dir: str) -> dict[str, str]:
    folder = shlex.quote(textfile_dir).replace("%", r"\%")
    return {CRON_PATH: f"{HEADING}* * * * * root {PROGRAM} --textfile-dir {folder} 2>&1 | logger -t fleetclock-watch\n"}
