"""Reaches the FakeHost that stands for an address which moto has invented. Nothing connects to that address."""

import os
import sys
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure

sys.path.append(str(Path(__file__).resolve().parents[3]))
from tests.support.connection_plugins import fake_host

DOCUMENTATION = """
name: fake_instance
short_description: Runs commands in the fake host of an instance
description: For tests.
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(fake_host.Connection):
    transport = "fake_instance"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        host = self._host()
        if host.read("still-booting"):
            (host.root / "still-booting").unlink()
            raise AnsibleConnectionFailure("Connection refused")
        answer = super().exec_command(cmd, in_data, sudoable)
        # A fake host has no systemd, so there the expiry's script stops. A guest's test runs it to its end.
        if b"does not run systemd" in answer[1] and not host.read("lacks-systemd"):
            host.write("expiry", cmd)
            return 0, b"", b""
        return answer

    def _host(self):
        context = self._play_context
        context.remote_addr = str(Path(os.environ["FAKE_INSTANCES"], Path(context.remote_addr).name))
        return super()._host()
