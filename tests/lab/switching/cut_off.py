"""Runs in the guest: `cut_off.py tune|revert [N]` takes the host's steps, and dies before its Nth lasting write."""

import itertools
import os
import signal
import sys

from module_utils.switching import preflight, revert, steps
from module_utils.switching.commands import Command
from module_utils.switching.system import System


def kill_before_write(number):
    writes = itertools.count(1)

    def hook(event, arguments):
        writing = event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_CREAT)
        lasting = writing and str(arguments[0]).startswith(("/boot", "/etc", "/var/lib"))
        if lasting and next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def tune():
    choice = {"name": "hpet", "force": False}
    before = preflight.for_tune(System(), **choice, persist="cmdline", reboot=False)["before"]
    switched = steps.switch(System(), **choice, command=Command("", 1), token="cut", delay=600, login_uid=None)
    token = "cut" if switched["changed"] else None
    steps.confirm(System(), **choice, token=token, before=before, persist="cmdline")


if __name__ == "__main__":
    if os.uname().nodename != "grub":
        sys.exit("This changes the clocksource, and runs only in the lab's guest.")
    System().deadman.roll_back_overdue()
    kill_before_write(int(sys.argv[2]) if sys.argv[2:] else 0)
    tune() if sys.argv[1] == "tune" else revert.revert(System())
