"""What `benchmark` costs beside one bare `raw` task, apart from the time spent measuring."""

import tempfile
from pathlib import Path

from tests.perf._overhead import beside_raw_task, sizes, timed
from tests.support.playbooks import playbook_command
from tests.support.replay import replaying
from tests.support.sshd import Sshd

TARGET = 1.25


def main():
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        variables, hosts_environment = replaying(folder, "default")
        with Sshd(folder / "sshd", hosts_environment) as sshd:
            for size, rounds in sizes():
                inventory = sshd.inventory(size)
                command = playbook_command("benchmark", "-i", inventory, timer_results_dir=folder, **variables)
                # This one ships the programs.
                timed(command)
                print(f"{size} hosts")
                ratios.append(beside_raw_task(sshd, inventory, command, rounds=rounds))
    print(f"Worst ratio of the controller's CPU: {max(ratios):.2f} (at most {TARGET})")
    return max(ratios) <= TARGET
