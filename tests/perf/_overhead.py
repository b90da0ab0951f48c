"""Times a command and `ansible -m ping` side by side on the same SSH hosts."""

import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

from tests.support.playbooks import BIN, ROOT, environment


class Cost(NamedTuple):
    wall: float
    # Ansible, its workers and their ssh clients. The hosts' side runs under sshd, and is not counted.
    cpu: float
    # Of the largest process.
    memory_mb: float


def timed(command):
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen(
            command, cwd=ROOT, env=environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _pid, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        output.seek(0)
        assert status == 0, output.read().decode()[-3000:]
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def beside_ping(sshd, inventory, command, *, rounds):
    """The median costs of ping and of the command. Each starts with no connection open, as an operator's does."""
    costs = {"ping": [], "command": []}
    ping = [str(BIN / "ansible"), "all", "-i", str(inventory), "-m", "ping"]
    for _ in range(rounds):
        for name, words in (("ping", ping), ("command", command)):
            sshd.hang_up()
            costs[name].append(timed(words))
    return tuple(Cost(*map(statistics.median, zip(*runs))) for runs in costs.values())
