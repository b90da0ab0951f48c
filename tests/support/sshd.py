"""A real sshd on loopback, which can stand for any number of hosts."""

import getpass
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SYSTEM_PYTHON = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable

OWN_MOUNTS = "unshare --mount" + " --map-root-user" * (os.geteuid() != 0)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Sshd:
    """Its state is all in `folder`, so one process can start it and another stop it."""

    def __init__(self, folder, environment=None):
        self.environment = environment or {}
        self.folder = Path(folder)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        for key in ("host_key", "key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key], check=True)
        # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
        state = {"port": free_port(), "sockets": tempfile.mkdtemp(prefix="ssh")}
        (self.folder / "state.json").write_text(json.dumps(state))
        (self.folder / "known_hosts").write_text(f"[127.0.0.1]:{state['port']} {self._text('host_key.pub')}\n")
        (self.folder / "home").mkdir()
        settings = {
            "ListenAddress": f"127.0.0.1:{state['port']}",
            "HostKey": self.folder / "host_key",
            "AuthorizedKeysFile": self.folder / "key.pub",
            "PidFile": self.folder / "pid",
            "StrictModes": "no",
            "UsePAM": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "MaxStartups": 500,
            "Subsystem": "sftp internal-sftp",
            # An empty home, so that no shell start-up file of this machine runs.
            "SetEnv": " ".join(
                f"{name}={value}" for name, value in {"HOME": self.folder / "home", **self.environment}.items()
            ),
        }
        (self.folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        subprocess.run(["/usr/sbin/sshd", "-f", self.folder / "config", "-E", self.folder / "log"], check=True)
        deadline = time.monotonic() + 20
        while not self._text("pid"):
            assert time.monotonic() < deadline, self._text("log")
            time.sleep(0.05)
        return self

    def stop(self):
        if self._text("pid"):
            self.hang_up()
            os.kill(int(self._text("pid")), signal.SIGTERM)
            (self.folder / "pid").unlink(missing_ok=True)

    def hang_up(self):
        """Closes the connections that Ansible keeps open."""
        for control in Path(self._state()["sockets"]).iterdir():
            subprocess.run(["ssh", "-F", "none", "-S", control, "-O", "exit", "x"], capture_output=True, check=False)

    def host(self, number, **variables):
        """The variables of one host, which has a connection and a work folder of its own."""
        state = self._state()
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": state["port"],
            "ansible_user": getpass.getuser(),
            "ansible_ssh_private_key_file": str(self.folder / "key"),
            "ansible_ssh_common_args": f"-F none -o IdentitiesOnly=yes -o UserKnownHostsFile={self.folder}/known_hosts",
            "ansible_control_path": f"{state['sockets']}/{number}-%%p",
            "ansible_python_interpreter": SYSTEM_PYTHON,
            "timer_bench_work_dir": str(self.folder / "work" / str(number)),
            **variables,
        }

    def inventory(self, hosts, name="inventory.json"):
        """Writes an inventory. `hosts` is a count, or maps each name to the variables in which it differs."""
        if isinstance(hosts, int):
            hosts = {f"host{number:03}": {} for number in range(hosts)}
        entries = {host: self.host(number, **own) for number, (host, own) in enumerate(hosts.items())}
        (self.folder / name).write_text(json.dumps({"all": {"hosts": entries}}, default=str))
        return self.folder / name

    def _state(self):
        return json.loads(self._text("state.json"))

    def _text(self, name):
        path = self.folder / name
        return path.read_text().strip() if path.exists() else ""


def unreachable():
    """Variables that point a host at a loopback port where nothing listens."""
    return {"ansible_port": free_port()}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def shell_with(path, environment):
    """For a host whose environment differs."""
    return {"ansible_shell_executable": script(path, f'exec env {environment} /bin/sh "$@"')}


def shell_in_namespace(path, mounts):
    """For a host whose mounts differ. They end with each command."""
    inside = shlex.quote(f'{mounts} && exec /bin/sh "$@"')
    return {"ansible_shell_executable": script(path, f'exec {OWN_MOUNTS} sh -c {inside} sh "$@"')}


if __name__ == "__main__":
    command, folder = sys.argv[1:]
    server = Sshd(folder)
    if command == "start":
        print(json.dumps(server.start().host(0)))
    else:
        server.stop()
