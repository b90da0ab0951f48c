"""Loses the controller in the middle of a playbook."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.playbooks import ROOT, environment


@contextmanager
def killed_afterwards(command, env=None):
    """Runs the command, and on leaving kills it with its workers, so that nothing is left to clean up or confirm."""
    process = subprocess.Popen(command, cwd=ROOT, env=environment(**(env or {})), stdin=subprocess.DEVNULL)
    try:
        yield
        assert process.poll() is None, "the playbook ended before it could be killed"
    finally:
        process.send_signal(signal.SIGSTOP)
        # Ansible's workers have sessions of their own.
        for pid in _children(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _children(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                yield int(status.parent.name)
