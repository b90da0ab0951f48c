"""Reaches a FakeHost in the way that amazon.aws.aws_ssm reaches an instance.

It has one session, which serves one command at a time and is closed when the object is collected. It has no standard
input, and one stream for all output. After an error or its time limit it hangs up, and sends the command again.
The host's file /sessions tells what happened. Its file /answers-lost has a pattern for the commands whose first answer
is lost, so that each runs twice.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

sys.path.append(str(Path(__file__).resolve().parents[3]))
from tests.support.fake_hosts import FakeHost

DOCUMENTATION = """
name: fake_session
short_description: Runs commands in a fake host's chroot, through one session
description: For tests.
options:
  root:
    description: The host's folder. Like an instance's id, only the options tell it.
    vars: [{name: fake_session_root}]
  ssm_timeout:
    description: The seconds that a command may take.
    type: integer
    default: 60
    vars: [{name: fake_session_timeout}]
"""

TRIES = 4


class Session:
    def __init__(self, host, seconds):
        self.host, self.seconds, self.is_open, self.in_use = host, seconds, True, threading.Lock()
        self.note("opened")

    def note(self, event):
        with (self.host.root / "sessions").open("a") as log:
            log.write(f"{event}\n")

    def run(self, command):
        if not self.is_open or not self.in_use.acquire(blocking=False):
            self.note("shared" if self.is_open else "used-after-close")
            raise AnsibleConnectionFailure("The session is not this command's.")
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        shell = subprocess.Popen(self.host.enter(f"echo | {command}"), shell=True, start_new_session=True, **streams)
        try:
            output, _ = shell.communicate(timeout=self.seconds)
        except subprocess.TimeoutExpired:
            self.note("timed-out")
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGHUP)
            raise AnsibleConnectionFailure("The command timed out.") from None
        finally:
            self.in_use.release()
        if not self.is_open:
            self.note("closed-in-use")
            raise AnsibleConnectionFailure("The session was closed.")
        return shell.returncode, output, b""

    def close(self):
        if self.is_open:
            self.is_open = False
            self.note("closed")


class Connection(ConnectionBase):
    transport = "fake_session"
    allow_executable = False
    _session = None

    def __del__(self):
        self.close()

    def _connect(self):
        host = FakeHost(self.get_option("root"))
        if (host.root / "rebooting").exists():
            (host.root / "rebooting").unlink()
            host.boot()
            for path in host.root.glob("run/fleetclock-*"):
                path.unlink()
        self._session = self._session or Session(host, self.get_option("ssm_timeout"))
        self._connected = True

    def exec_command(self, cmd, in_data=None, sudoable=True):
        assert not in_data
        for attempt in range(TRIES):
            self._connect()
            session = self._session
            lost = session.host.read("answers-lost")
            try:
                answer = session.run(cmd)
                if attempt or not lost or not re.search(lost, cmd):
                    return answer
                session.note("sent-again")
            except AnsibleConnectionFailure:
                pass
            self.close()
        raise AnsibleConnectionFailure(f"No answer in {TRIES} tries.")

    def put_file(self, in_path, out_path):
        shutil.copyfile(in_path, f"{self.get_option('root')}/{out_path}")

    def fetch_file(self, in_path, out_path):
        shutil.copyfile(f"{self.get_option('root')}/{in_path}", out_path)

    def reset(self):
        self.close()

    def close(self):
        if self._session:
            self._session.close()
        self._session, self._connected = None, False
