"""Times a command, one bare `raw` task and `ansible -m ping` side by side on the same SSH hosts."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from typing import NamedTuple

from tests.support.playbooks import BIN, ROOT, environment

# Ansible's own, but a connection outlasts a long run.
_SSH_ARGUMENTS = "-C -o ControlMaster=auto -o ControlPersist=30m"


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
            command,
            cwd=ROOT,
            env=environment(ANSIBLE_SSH_ARGS=_SSH_ARGUMENTS),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _pid, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        output.seek(0)
        assert status == 0, output.read().decode()[-3000:]
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def beside_raw_task(sshd, inventory, command, *, rounds):
    """Prints the median costs, and returns the command's CPU over the raw task's, when no connection is open yet."""
    ad_hoc = [str(BIN / "ansible"), "all", "-i", str(inventory), "-m"]
    # No playbook can do with less than one raw task.
    commands = {"ping": [*ad_hoc, "ping"], "raw true": [*ad_hoc, "raw", "-a", "true"], "playbook": command}
    costs = defaultdict(list)
    for _ in range(rounds):
        for name, words in commands.items():
            sshd.hang_up()
            for connections in ("new", "open"):
                costs[connections, name].append(timed(words))
    medians = {key: Cost(*map(statistics.median, zip(*runs))) for key, runs in sorted(costs.items())}
    for (connections, name), cost in medians.items():
        raw = medians[connections, "raw true"]
        print(
            f"  {connections:4} connections  {name:8}"
            f"  controller CPU {cost.cpu:6.1f} s = {cost.cpu / raw.cpu:.2f}"
            f"  wall {cost.wall:6.1f} s = {cost.wall / raw.wall:.2f}"
            f"  largest process {cost.memory_mb:.0f} MB",
            flush=True,
        )
    return medians["new", "playbook"].cpu / medians["new", "raw true"].cpu


def sizes():
    """Each number of hosts with its rounds. PERF_HOSTS=1000x1 asks for one round of a thousand."""
    return [tuple(map(int, each.split("x"))) for each in os.environ.get("PERF_HOSTS", "25x3 250x3").split()]
