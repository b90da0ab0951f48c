"""What an audit of a fleet costs, beside `ansible -m ping`."""

import tempfile
from pathlib import Path

from tests.perf._overhead import beside_ping
from tests.support.playbooks import playbook_command
from tests.support.sshd import Sshd

HOSTS, TARGET = 25, 2.5


def main(rounds=3):
    with tempfile.TemporaryDirectory() as folder, Sshd(Path(folder, "sshd")) as sshd:
        inventory = sshd.inventory(HOSTS)
        command = playbook_command("audit", "-i", inventory, timer_results_dir=Path(folder, "runs"))
        ping, audit = beside_ping(sshd, inventory, command, rounds=rounds)
    ratio = audit.wall / ping.wall
    print(f"{HOSTS} SSH hosts: ping {ping.wall:.1f} s, audit {audit.wall:.1f} s, ratio {ratio:.2f} (at most {TARGET})")
    return ratio <= TARGET
