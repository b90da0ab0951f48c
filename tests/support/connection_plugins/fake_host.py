"""Reaches a FakeHost. While it has a file /vanished it is unreachable."""

import shutil
import sys
import time
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import local

sys.path.append(str(Path(__file__).resolve().parents[3]))
from tests.support.fake_hosts import FakeHost

DOCUMENTATION = """
name: fake_host
short_description: Runs commands in a fake host's chroot
description: For tests.
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(local.Connection):
    transport = "fake_host"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        host = self._host()
        if "python" in cmd and host.source == "hpet":
            time.sleep(float(host.read("seconds-to-start-on-hpet") or 0))
        answer = super().exec_command(host.enter(cmd), in_data, sudoable=False)
        self._host()
        return answer

    def put_file(self, in_path, out_path):
        shutil.copyfile(in_path, f"{self._host().root}/{out_path}")

    def _host(self):
        host = FakeHost(self._play_context.remote_addr)
        if (host.root / "rebooting").exists():
            (host.root / "rebooting").unlink()
            host.boot()
            if host.read("hangs-at-boot"):
                host.write("vanished", "")
        if (host.root / "vanished").exists():
            raise AnsibleConnectionFailure("No route to host")
        return host
