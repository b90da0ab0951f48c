"""Hosts made of plain files, for the clocksource role. Each is a chroot in a private mount namespace, from which this
machine's /sys and boot files cannot be reached."""

import json
import os
import re
import shlex
import shutil
import sys
import time
import uuid
from pathlib import Path

from tests.support.playbooks import ROOT, run_in_clone, run_playbook

CMDLINE = "BOOT_IMAGE=/boot/vmlinuz root=/dev/vda1 ro quiet"
MENU = """\
load_env
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
   set next_entry=
   save_env next_entry
else
   set default="0"
fi
menuentry 'Linux' {
\tlinux /boot/vmlinuz root=/dev/vda1 ro quiet
}
"""
SYSFS = "sys/devices/system/clocksource/clocksource0"
MARK = "var/lib/fleetclock/rollout.json"
PYTHON = os.path.realpath(sys.executable)
ENVIRONMENT = {"ANSIBLE_CONNECTION_PLUGINS": ROOT / "tests/support/connection_plugins"}
QUICK = {"clocksource_soak_seconds": 1, "clocksource_health_attempts": 1}
REBOOT = {
    "clocksource_name": "hpet",
    "clocksource_reboot": True,
    "clocksource_drain_command": "echo drain >> /events",
    "clocksource_undrain_command": "echo undrain >> /events",
}
# Not /usr/sbin: a fake host has its own `shutdown`.
_BORROWED_FOLDERS = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share", "/etc/alternatives")
_BORROWED_FILES = ("/dev/null", "/dev/urandom", "/proc/uptime", "/proc/stat")


class FakeHost:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, offered="tsc kvm-clock hpet acpi_pm"):
        host = cls(root)
        host.offer(offered)
        host.write("etc/os-release", "ID=debian\n")
        host.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        host.write("etc/default/grub", 'GRUB_CMDLINE_LINUX_DEFAULT="quiet"\n')
        host.write("boot/grub/grub.cfg", MENU)
        host.write("boot/grub/grubenv", "# GRUB Environment Block\n".ljust(1024, "#"))
        host.write("proc/self/mountinfo", "1 0 254:1 / / rw - ext4 /dev/vda1 rw\n")
        host.write("usr/sbin/shutdown", "#!/bin/sh\necho reboot >> /events; touch /rebooting\n").chmod(0o755)
        for folder in ("tmp", "root", "var/lib"):
            (host.root / folder).mkdir(parents=True)
        for folder in ("bin", "sbin", "lib", "lib64"):
            (host.root / folder).symlink_to(f"usr/{folder}")
        host.boot(CMDLINE)
        return host

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, name):
        path = self.root / name
        return path.read_text() if path.exists() else ""

    def add_systemd(self):
        """Enough for a unit to be written. The real rollback timer would then need systemd-run."""
        (self.root / "run/systemd/system").mkdir(parents=True)

    def offer(self, names):
        self.write(f"{SYSFS}/available_clocksource", f"{names} \n")

    @property
    def source(self):
        return self.read(f"{SYSFS}/current_clocksource").strip()

    @source.setter
    def source(self, name):
        self.write(f"{SYSFS}/current_clocksource", f"{name}\n")

    @property
    def events(self):
        """Its reboots, and what the operator's commands have noted."""
        return self.read("events").split()

    @property
    def mark(self):
        """What a rollout has left open here."""
        return json.loads(self.read(MARK) or "{}").get("mark")

    def files(self):
        """All that lasts beyond a reboot."""
        paths = (path for folder in ("etc", "boot", "var") for path in (self.root / folder).rglob("*"))
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths if path.is_file()}

    def boot(self, cmdline=None):
        """Does what GRUB and the kernel would."""
        if cmdline is None:
            environment = self.read("boot/grub/grubenv")
            lines = [line.split() for line in self.read("boot/grub/grub.cfg").splitlines()]
            entries = [words[1:] for words in lines if words[:1] == ["linux"]]
            cmdline = "BOOT_IMAGE=" + " ".join(entries[-1 if "=fleetclock-trial" in environment else 0])
            self.write("boot/grub/grubenv", environment.replace("=fleetclock-trial", "=").ljust(1024, "#"))
        self.write("proc/cmdline", cmdline + "\n")
        self.write("proc/sys/kernel/random/boot_id", f"{uuid.uuid4()}\n")
        shutil.rmtree(self.root / "run/fleetclock", ignore_errors=True)
        offered = self.read(f"{SYSFS}/available_clocksource").split()
        self.source = next((name for name in offered if f"clocksource={name}" in cmdline.split()), offered[0])

    def enter(self, command):
        """A command line that runs `command` inside the host."""
        folders = [*filter(os.path.isdir, _BORROWED_FOLDERS), *({sys.base_prefix} - {"/usr"})]
        for folder in folders:
            (self.root / folder[1:]).mkdir(parents=True, exist_ok=True)
        files = [name for name in _BORROWED_FILES if not self.read(name[1:])]
        for name in files:
            self.write(name[1:], "")
        steps = [["mount", "-o", "bind,ro", folder, f"{self.root}{folder}"] for folder in folders]
        steps += [["mount", "--bind", name, f"{self.root}{name}"] for name in files]
        clean = ["env", "-i", "HOME=/root", "LANG=C.UTF-8", "PATH=/usr/bin:/usr/sbin"]
        steps.append(["exec", *clean, "/usr/sbin/chroot", str(self.root), "/bin/sh", "-c", command])
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        return shlex.join(["unshare", *as_root, "--mount", "sh", "-c", " && ".join(map(shlex.join, steps))])


class FakeFleet:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.inventory = self.folder / "hosts.json"
        self._variables = {}

    def add(self, name, offered="tsc kvm-clock hpet acpi_pm", **variables):
        host = FakeHost.create(self.folder / name, offered)
        self._variables[name] = {
            "ansible_connection": "fake_host",
            "ansible_host": str(host.root),
            "ansible_python_interpreter": PYTHON,
            "ansible_become": False,
            **variables,
        }
        self.inventory.write_text(json.dumps({"all": {"hosts": self._variables}}))
        return host

    def declare(self, **variables):
        """Sets them for all hosts, beside the inventory."""
        (self.folder / "group_vars").mkdir(exist_ok=True)
        (self.folder / "group_vars/all.json").write_text(json.dumps(variables, default=str))

    def run(self, playbook, *arguments, **variables):
        return run_playbook(playbook, "-i", self.inventory, *arguments, env=ENVIRONMENT, **self.variables(**variables))

    def variables(self, **more):
        return {**QUICK, "timer_results_dir": self.folder / "results", **more}


def said(result):
    """A playbook's output, without the line breaks that Ansible puts into long messages."""
    return " ".join(result.stdout.split())


def printed(result, label):
    """The command that a run has printed behind that label."""
    (command,) = re.findall(rf"^{label}: (.*)", result.stdout, re.MULTILINE)
    return command


def paste(command):
    return run_in_clone(["sh", "-c", command], env=ENVIRONMENT)


def wait_until(condition, seconds=60, pause=0.1):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
