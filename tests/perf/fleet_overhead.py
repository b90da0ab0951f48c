"""What `benchmark` costs beside `ansible -m ping`, apart from the time spent measuring."""

import tempfile
from pathlib import Path

from tests.perf._overhead import beside_ping, timed
from tests.support.playbooks import playbook_command
from tests.support.replay import replaying
from tests.support.sshd import Sshd

SIZES = (5, 25, 250)
ROUNDS = 3
MOST_TIMES_PING = 3
MOST_GROWTH_PER_HOST = 1.3


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        variables, hosts_environment = replaying(folder, "default")
        with Sshd(folder / "sshd", hosts_environment) as sshd:
            for size in SIZES:
                inventory = sshd.inventory(size)
                command = playbook_command("benchmark", "-i", inventory, timer_results_dir=folder, **variables)
                # This one ships the programs.
                timed(command)
                ping, bench = beside_ping(sshd, inventory, command, rounds=ROUNDS)
                print(
                    f"{size:4} hosts"
                    f"  wall {bench.wall:6.1f} s against {ping.wall:5.1f} s = {bench.wall / ping.wall:.2f}"
                    f"  controller CPU {bench.cpu:6.1f} s against {ping.cpu:5.1f} s = {bench.cpu / ping.cpu:.2f}"
                    f"  largest process {bench.memory_mb:.0f} MB against {ping.memory_mb:.0f} MB",
                    flush=True,
                )
                yield size, (ping, bench)


def main():
    costs = dict(measure())
    worst = max(max(bench.wall / ping.wall, bench.cpu / ping.cpu) for ping, bench in (costs[25], costs[250]))
    growth = (costs[250][1].wall / 250) / (costs[25][1].wall / 25)
    print(f"Worst ratio at 25 and 250 hosts: {worst:.2f} (at most {MOST_TIMES_PING})")
    print(f"Time per host at 250 over that at 25: {growth:.2f} (at most {MOST_GROWTH_PER_HOST})")
    return worst <= MOST_TIMES_PING and growth <= MOST_GROWTH_PER_HOST
