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


def sizes():
    """Each number of hosts with its rounds. PERF_HOSTS=1000x1 asks for one round of a thousand."""
    return [tuple(map(int, each.split("x"))) for each in os.environ.get("PERF_HOSTS", "25x3 250x3").split()]


def report(size, ping, ours):
    """Prints the costs, and returns the ratio of the controller's CPU."""
    print(
        f"{size:4} hosts"
        f"  controller CPU {ours.cpu:6.1f} s against {ping.cpu:5.1f} s = {ours.cpu / ping.cpu:.2f}"
        f"  wall {ours.wall:6.1f} s against {ping.wall:5.1f} s = {ours.wall / ping.wall:.2f}"
        f"  largest process {ours.memory_mb:.0f} MB against {ping.memory_mb:.0f} MB",
        flush=True,
    )
    return ours.cpu / ping.cpu
