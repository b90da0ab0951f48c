"""Living with connection plugins that send a command again, whether or not it has run.

ssh does so when it loses the connection and has retries. aws_ssm does so after any error, and after a time limit.
"""

from __future__ import annotations

import os
import re
import shlex
from contextlib import contextmanager
from typing import Any, Iterator

from ...module_utils.errors import FleetclockError

BOOT_ID = "/proc/sys/kernel/random/boot_id"

# aws_ssm gives each command 60 s by default, which no number of tries makes enough for a longer soak or benchmark.
_LIMIT_OPTION = "ssm_timeout"
# Longer than our own watchdog waits, which can also tell a slow host from a dead one.
_LIFTED_SECONDS = 4 * 3600

# Gets the boot's id, a marker's path and the shutdown command. The marker is for a copy that lands while the host goes
# down, when shutdown would fail. One line, since aws_ssm types it into a terminal.
_ONCE = (
    f'trap "" HUP; boot=$(cat {BOOT_ID}) || exit; [ "$boot" = "$1" ] && [ ! -e "$2" ] || exit 0; '
    'marker=$2; shift 2; touch "$marker" 2>/dev/null; "$@" && exit; status=$?; rm -f "$marker"; exit $status'
)


def lift_time_limit(connection: Any) -> int | None:
    """Takes away the plugin's limit on one command, before its session starts. Returns the limit, if it had one."""
    if not connection.has_option(_LIMIT_OPTION):
        return None
    own = int(connection.get_option(_LIMIT_OPTION))
    connection.set_option(_LIMIT_OPTION, max(own, _LIFTED_SECONDS))
    return own


@contextmanager
def time_limit(connection: Any, seconds: int | None) -> Iterator[None]:
    """Gives the plugin this limit for a while. A session keeps the one that it started with, and so is closed."""
    if seconds is None:
        yield
        return
    connection.set_option(_LIMIT_OPTION, seconds)
    connection.close()
    try:
        yield
    finally:
        lift_time_limit(connection)
    connection.close()


def shut_down_once(reboot_action: Any, boot_id: str) -> None:
    """Makes Ansible's reboot action end this boot alone. A second `shutdown` could land after the host is back."""
    if not re.fullmatch(r"[0-9a-f-]{36}", boot_id):
        raise FleetclockError(f"Cannot read the host's {BOOT_ID}, so it was not rebooted: {boot_id}")
    find_shutdown = reboot_action.get_shutdown_command
    guard = shlex.join(["/bin/sh", "-c", _ONCE, "sh", boot_id, f"/run/fleetclock-reboot-{os.urandom(8).hex()}"])
    reboot_action.get_shutdown_command = lambda *facts: f"{guard} {find_shutdown(*facts)}"
