"""Packer bakes the lab's image, and fresh guests boot from the result."""

import json
from dataclasses import dataclass

import pytest

from lab import images
from lab.inventory import write_inventory
from lab.machine import Machine, has_kvm
from tests.support.audits import alarms, audit_of, finding
from tests.support.lab import CLOCKSOURCE, current_source, offered_sources, running
from tests.support.packer import packer, template
from tests.support.playbooks import run_playbook

pytestmark = pytest.mark.slow
UNIT = "fleetclock-clocksource.service"
NITRO = {"manufacturer": "Amazon EC2", "product": "m5.large"}
AWAIT_RULE = f"while systemctl -q is-active {UNIT}; do sleep 1; done; journalctl -b -o cat -t fleetclock"


@dataclass(frozen=True)
class WithoutTsc(Machine):
    """Linux distrusts the counters of several AMD CPUs that do not promise a constant rate."""

    def command(self, console):
        command = super().command(console)
        command[command.index("-cpu") + 1] = "qemu64,vendor=AuthenticAMD,+rdrand,kvm=off,check=off"
        return command


def bake(folder, clocksource):
    done = packer(
        "build",
        template("qemu"),
        scratch=folder,
        clocksource=clocksource,
        source_image=images.image("grub"),
        ssh_private_key_file=images.private_key(),
        accelerator="kvm" if has_kvm() else "tcg",
        output_directory=folder / "out",
    )
    assert done.returncode == 0, done.stdout
    return folder / "out/image.qcow2"


@pytest.fixture(scope="module")
def auto_image(tmp_path_factory):
    image = bake(tmp_path_factory.mktemp("auto"), "auto")
    yield image
    image.unlink()


def test_a_fresh_guest_comes_up_on_the_baked_source(tmp_path):
    image = bake(tmp_path, "acpi_pm")
    with running("grub", tmp_path, image=image) as guest:
        assert current_source(guest) == "acpi_pm"
        assert "clocksource=acpi_pm" in guest.run("cat /proc/cmdline").stdout.split()
        assert json.loads(guest.run("cat /etc/fleetclock/image.json").stdout)["clocksource"] == "acpi_pm"
        left = guest.run(r"find / -xdev -type f \( -ipath '*fleetclock*' -o -ipath '*ansible*' \)").stdout.split()
        assert sorted(left) == [
            "/etc/default/grub.d/zz-fleetclock.cfg",
            "/etc/fleetclock/image.json",
            "/var/lib/fleetclock/boot.json",
        ]
        assert "menuentry" not in guest.run("cat /var/lib/fleetclock/boot.json").stdout
    image.unlink()


def test_the_rule_picks_tsc_where_it_is_advised_and_tune_overrides_it(auto_image, tmp_path):
    with running("grub", tmp_path, Machine(smbios=NITRO), auto_image) as guest:
        assert "tsc (rule ec2-nitro)" in guest.run(AWAIT_RULE).stdout
        assert current_source(guest) == "tsc"

        # No emulated platform makes the kernel rate another source above tsc, so the start is set by hand.
        guest.run(f"echo hpet > {CLOCKSOURCE}/current_clocksource; systemctl start {UNIT}")
        assert "switched from hpet to tsc (rule ec2-nitro)" in guest.run(AWAIT_RULE).stdout
        assert current_source(guest) == "tsc"

        inventory = write_inventory(tmp_path / "hosts.yml", {"baked": guest})
        record = audit_of(inventory, tmp_path)
        assert alarms(record) == {}
        assert finding(record, "baked-image")["message"].endswith("picks the clocksource at each boot.")

        tuned = run_playbook("tune", "-i", inventory, clocksource_name="acpi_pm", clocksource_soak_seconds=2)
        assert tuned.returncode == 0, tuned.stdout
        assert "will not have this change" in " ".join(tuned.stdout.split())
        guest.reboot()
        assert guest.run(AWAIT_RULE).stdout.strip() == ""
        assert current_source(guest) == "acpi_pm"


def test_the_rule_leaves_a_guest_without_tsc_alone(auto_image, tmp_path):
    with running("grub", tmp_path, WithoutTsc(smbios=NITRO), auto_image) as guest:
        assert "kept hpet: no rule prefers" in guest.run(AWAIT_RULE).stdout
        assert (current_source(guest), offered_sources(guest)) == ("hpet", {"hpet", "acpi_pm"})
        assert guest.run(f"systemctl show --value -p Result {UNIT}").stdout.strip() == "success"
