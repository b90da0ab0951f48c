"""Runs in the guest: `edit_boot.py ROOT STEP` edits the boot files of the system or of a mounted image."""

import fcntl
import os
import signal
import sys

from module_utils.boot import editor, trial
from module_utils.boot.files.root import Root

FIFREEZE = 0xC0045877


def die_after_renaming_a_boot_file():
    replace = os.replace

    def replace_and_die(source, target):
        replace(source, target)
        if "/boot/" in str(target):
            os.kill(os.getpid(), signal.SIGKILL)

    os.replace = replace_and_die


def kill_while_frozen(victim):
    """The victim is the `editor` itself, or the `freezer` that it starts."""
    ioctl, editor_id = fcntl.ioctl, os.getpid()

    def ioctl_and_kill(descriptor, request, argument):
        ioctl(descriptor, request, argument)
        if request == FIFREEZE:
            print("frozen", flush=True)
            os.kill(editor_id if victim == "editor" else os.getpid(), signal.SIGKILL)

    fcntl.ioctl = ioctl_and_kill


if __name__ == "__main__":
    if os.uname().nodename != "xfs":
        sys.exit("This changes the boot files, and runs only in the lab's guest.")
    folder, step = sys.argv[1:]
    root = Root.running() if folder == "/" else Root.image(folder)
    if step == "killed":
        die_after_renaming_a_boot_file()
    if step in ("editor", "freezer"):
        kill_while_frozen(step)
    if step == "trial":
        editor.apply(root, trial.plan_arm(root, "acpi_pm"))
    elif step == "revert":
        editor.apply(root, editor.plan_revert(root))
    else:
        editor.apply(root, editor.plan_persist(root, "hpet", "cmdline"))
