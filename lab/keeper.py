"""Runs a command in the background, and ends it when its owner has ended: `keeper.py OWNER COMMAND...`.

Owner 0 is nobody. It imports nothing from the lab, because it is started by its path.
"""

from __future__ import annotations

import os
import select
import subprocess
import sys


def main(owner: int, command: list[str]) -> None:
    owners = [os.pidfd_open(owner)] if owner else []
    if os.fork():
        return
    # The command inherits the lock that marks the guest as running.
    child = subprocess.Popen(command, close_fds=False)
    select.select([os.pidfd_open(child.pid), *owners], [], [])
    child.terminate()
    child.wait()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
