import json
import subprocess
import sys
import time

import pytest

from lab import images
from lab.guest import Guest
from lab.machine import Machine
from tests.support.lab import offered_sources, running
from tests.support.playbooks import BIN, ROOT, environment

pytestmark = pytest.mark.slow


def test_a_guest_starts_from_another_image_on_other_hardware(tmp_path):
    image = tmp_path / "other, image.qcow2"
    subprocess.run(["qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", images.image("grub"), image], check=True)
    content = image.read_bytes()
    machine = Machine(cpus=1, hpet=False, smbios={"manufacturer": "Acme, Inc.", "product": "a1.large"})
    with running("grub", tmp_path, machine, image) as guest:
        assert offered_sources(guest) - {"kvm-clock"} == {"tsc", "acpi_pm"}
        assert guest.run("cd /sys/class/dmi/id && cat sys_vendor product_name").stdout == "Acme, Inc.\na1.large\n"
    assert image.read_bytes() == content


def test_fresh_guests_resume_one_boot_on_time_and_share_no_change(tmp_path):
    with running("grub", tmp_path) as guest:
        saved_boot = guest.boot_id()
        guest.run("touch /root/note && sync")
    with running("grub", tmp_path) as guest:
        assert guest.boot_id() == saved_boot
        assert guest.run("ls /root").stdout == "kernel.deb\n"
        assert abs(int(guest.run("date +%s").stdout) - time.time()) < 10
        guest.power_cycle()
        assert guest.boot_id() != saved_boot


def test_the_lab_inventory_follows_the_command_line(tmp_path):
    folder = tmp_path / "my lab"

    def output(*command):
        env = environment(FLEETCLOCK_LAB_DIR=folder)
        return subprocess.check_output(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, text=True)

    def lab(*arguments):
        return output(sys.executable, "-m", "lab", *arguments)

    try:
        lab("up", "--lifetime", "900")
        listed = json.loads(output(BIN / "ansible-inventory", "-i", "inventories/lab", "--list"))
        assert listed["lab"]["hosts"] == ["grub"]
        assert listed["_meta"]["hostvars"]["grub"]["clocksource_compare"] == "all"
        assert "pong" in output(BIN / "ansible", "-i", "inventories/lab", "grub", "-m", "ansible.builtin.ping")
        assert lab("ssh", "grub", "uname", "-n") == "grub\n"
        lab("down")
        assert lab("status", "grub") == "grub: stopped\n"
        lab("reset")
        assert lab("status", "grub") == "grub: not created\n"
    finally:
        Guest("grub", folder).stop()
