"""The script with which an instance powers itself off at its expiry, with no controller."""

from __future__ import annotations

from datetime import datetime, timezone

# `shutdown +N` would be lost at a reboot, and qualify would take it for a host that is going down. The timer runs
# nothing between the boot and the expiry, so it disturbs no measurement. It also looks at each boot, since the expiry
# may pass while the instance is down.
_SCRIPT = """#!/bin/sh
set -eu
[ -d /run/systemd/system ] || {{ echo "The image does not run systemd."; exit 1; }}
cat >/etc/systemd/system/fleetclock-expiry.service <<'END'
[Unit]
Description=Power off this disposable instance if it has expired
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'test "$$(date +%%s)" -lt {seconds} || systemctl poweroff --force'
END
cat >/etc/systemd/system/fleetclock-expiry.timer <<'END'
[Unit]
# Otherwise it would wait for the time to be synchronised, which may never happen.
DefaultDependencies=no
[Timer]
OnActiveSec=0
OnCalendar={moment:%Y-%m-%d %H:%M:%S} UTC
AccuracySec=1s
[Install]
WantedBy=timers.target
END
systemctl --quiet enable --now fleetclock-expiry.timer
sync
"""


def script(expires: int) -> str:
    """It serves as user data, and is safe to run again over SSH."""
    return _SCRIPT.format(seconds=expires, moment=datetime.fromtimestamp(expires, timezone.utc))


def as_text(expires: int) -> str:
    return datetime.fromtimestamp(expires, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
