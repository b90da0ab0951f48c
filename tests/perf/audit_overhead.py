"""What an audit of a fleet costs the controller, beside `ansible -m ping`."""

import tempfile
from pathlib import Path

from tests.perf._overhead import beside_ping, report, sizes, timed
from tests.support.playbooks import BIN, playbook_command
from tests.support.sshd import Sshd

TARGET = 0.8


def main():
    ratios = []
    with tempfile.TemporaryDirectory() as folder, Sshd(Path(folder, "sshd")) as sshd:
        for size, rounds in [(1, 0), *sizes()]:
            inventory = sshd.inventory(size)
            command = playbook_command("audit", "-i", inventory, timer_results_dir=Path(folder, "runs"))
            if rounds:
                ratios.append(report(size, *beside_ping(sshd, inventory, command, rounds=rounds)))
            else:
                # This one builds the probe.
                timed(command)
        size, rounds = sizes()[0]
        inventory = sshd.inventory(size)
        print("The floor, which is the SSH handshake and Ansible's own cost for one raw task:")
        raw = [str(BIN / "ansible"), "all", "-i", str(inventory), "-m", "raw", "-a", "true"]
        report(size, *beside_ping(sshd, inventory, raw, rounds=rounds))
    print(f"Worst ratio of the controller's CPU: {max(ratios):.2f} (at most {TARGET})")
    return max(ratios) <= TARGET
