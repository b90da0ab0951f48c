"""What an audit of a fleet costs the controller, beside one bare `raw` task."""

import tempfile
from pathlib import Path

from tests.perf._overhead import beside_raw_task, sizes, timed
from tests.support.playbooks import playbook_command
from tests.support.sshd import Sshd

TARGET = 1.1


def main():
    ratios = []
    with tempfile.TemporaryDirectory() as folder, Sshd(Path(folder, "sshd")) as sshd:
        for size, rounds in [(1, 0), *sizes()]:
            inventory = sshd.inventory(size)
            command = playbook_command("audit", "-i", inventory, timer_results_dir=Path(folder, "runs"))
            if rounds:
                print(f"{size} hosts")
                ratios.append(beside_raw_task(sshd, inventory, command, rounds=rounds))
            else:
                # This one builds the probe.
                timed(command)
    print(f"Worst ratio of the controller's CPU: {max(ratios):.2f} (at most {TARGET})")
    return max(ratios) <= TARGET
