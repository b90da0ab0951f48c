"""The life of an image like Amazon Linux 2023, with SELinux enforcing. The tests run in order."""

import json
import re
from dataclasses import dataclass

import pytest

from lab import images, programs
from lab.inventory import write_inventory
from lab.machine import Machine, quoted
from tests.lab.matrix.steps import last_choice, watch_figures
from tests.support.audits import alarms, audit_of, finding
from tests.support.fake_hosts import said, wait_until
from tests.support.killing import killed_afterwards
from tests.support.lab import current_source, running
from tests.support.playbooks import playbook_command
from tests.support.tuning import booted_with, succeed

pytestmark = pytest.mark.slow
NITRO = {"manufacturer": "Amazon EC2", "product": "m5.large"}
# An edit waits for XFS to empty its log. Only the tune with a trial boot does so at the usual pace.
HURRY_XFS = "echo fs.xfs.xfssyncd_centisecs=200 >/etc/sysctl.d/lab.conf; sysctl -p /etc/sysctl.d/lab.conf; sync"
MISLABELLED = "restorecon -n -v -R -i /boot /etc /usr/local /var/lib/fleetclock* /var/lib/prometheus"
DENIALS = "cat /var/log/audit/audit.log; dmesg"
# Our steps run in the login's domain, and our units in those that systemd gives them.
DOMAINS = ("unconfined_u:unconfined_r:unconfined_t", "system_u:system_r:init_t", "system_u:system_r:initrc_t")
OURS = re.compile(f"scontext=({'|'.join(DOMAINS)}):|fleetclock|clocksource|prometheus|unlabeled_t")
# The last field of the kernel's answer is 1 for a permissive domain.
ASK_POLICY = "exec 3<>/sys/fs/selinux/access; printf '{0}:s0 {0}:s0 1' >&3; cat <&3"
# What the scripts of a kernel's RPM do.
UPDATE_KERNEL = """
set -e
version=$(ls /usr/lib/modules | grep -v cloud)
cd "/usr/lib/modules/$version"
kernel-install add "$version" "$PWD/vmlinuz" "$PWD/initramfs.img"
grub-editenv /boot/grub2/grubenv set "saved_entry=$(basename /boot/loader/entries/*"-$version.conf" .conf)"
restorecon -R /boot
"""
TRACES = "grep -rIl -e clocksource= -e fleetclock /boot /etc; find /etc /usr/local /var/lib -path '*fleetclock*'"


@dataclass(frozen=True)
class WithVolume(Machine):
    volume: str = ""

    def command(self, console):
        drive = f"file={quoted(self.volume)},format=qcow2,if=none,id=volume,cache=unsafe"
        # A late slot keeps it behind the builder's own disk.
        return [*super().command(console), "-drive", drive, "-device", "virtio-blk-pci,drive=volume,addr=0x10"]


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    """The image, baked as a volume that is mounted on a builder without SELinux."""
    folder = tmp_path_factory.mktemp("builder")
    image = folder / "baked.qcow2"
    programs.run("qemu-img", "create", "-q", "-f", "qcow2", "-b", images.image("amazon"), "-F", "raw", image)
    with running("grub", folder, WithVolume(volume=str(image))) as builder:
        builder.run(f"modprobe xfs; {HURRY_XFS}; mount /dev/vdb3 /mnt")
        inventory = write_inventory(folder / "builder.yml", {"builder": builder})
        done = succeed("bake", inventory, clocksource_root="/mnt", clocksource_name="auto", timer_watch_state="present")
        assert "The image in /mnt got a unit that picks the clocksource" in said(done)
        builder.run("umount /mnt")
    yield image
    image.unlink()


@pytest.fixture(scope="module")
def guest(baked, tmp_path_factory):
    with running("amazon", tmp_path_factory.mktemp("lab"), Machine(smbios=NITRO), baked) as booted:
        booted.run("systemctl is-system-running --wait", timeout=300)
        yield booted


@pytest.fixture
def inventory(guest, tmp_path):
    """As a user with sudo, like ec2-user."""
    return write_inventory(tmp_path / "hosts.yml", {"amazon": guest}, {"amazon": {"ansible_user": "operator1"}})


def assert_selinux_is_content(guest):
    assert guest.run("getenforce").stdout == "Enforcing\n"
    assert guest.run(MISLABELLED).stdout == ""
    denials = [line for line in guest.run(DENIALS).stdout.splitlines() if "avc:  denied" in line]
    # Debian's own services cause some at each boot.
    assert denials and list(filter(OURS.search, denials)) == []


def test_selinux_enforces_on_our_domains_and_a_wrong_label_would_show(guest):
    assert [guest.run(ASK_POLICY.format(domain)).stdout.split()[-1] for domain in DOMAINS] == ["0"] * 3
    guest.run("touch /etc/probe; chcon -t tmp_t /etc/probe")
    assert "/etc/probe" in guest.run(f"{MISLABELLED}; rm /etc/probe").stdout


def test_the_first_boot_runs_the_baked_rule_and_the_watch(guest, inventory, tmp_path):
    assert guest.run("findmnt -no FSTYPE,TARGET -T /boot").stdout.split() == ["xfs", "/"]
    assert guest.run("systemctl is-active tuned auditd").stdout.split() == ["active", "active"]
    seeded = json.loads(guest.run("cat /var/lib/cloud/data/result.json").stdout)["v1"]
    assert seeded["datasource"].startswith("DataSourceNoCloud") and seeded["errors"] == []

    wait_until(lambda: "tsc (rule ec2-nitro)" in guest.run("journalctl -b -o cat -t fleetclock").stdout, 60, 2)
    assert watch_figures(guest)["clocksource_info"]["current"] == "tsc"
    record = audit_of(inventory, tmp_path)
    assert alarms(record) == {}
    assert finding(record, "baked-image")["message"].endswith("picks the clocksource at each boot.")
    assert_selinux_is_content(guest)


def test_the_rollback_timer_may_restore_the_source(guest, inventory):
    variables = {"clocksource_name": "hpet", "clocksource_rollback_seconds": 20}
    with killed_afterwards(playbook_command("tune", "-i", inventory, **variables)):
        wait_until(lambda: current_source(guest) == "hpet", 300, pause=1)
    assert guest.run("ps -o label= -p $(pgrep -f '[t]imer-.*zip')").stdout.startswith(DOMAINS[1:])
    wait_until(lambda: current_source(guest) == "tsc", 120, pause=1)
    assert_selinux_is_content(guest)


def test_tune_proves_a_source_by_a_trial_boot(guest, host, inventory):
    succeed("tune", inventory, clocksource_name="hpet", clocksource_reboot=True, timeout=1200)
    guest.run(HURRY_XFS)
    assert (current_source(guest), booted_with(host)) == ("hpet", ["clocksource=hpet", "fleetclock.trial=hpet"])
    assert_selinux_is_content(guest)


def test_a_kernel_that_is_installed_during_that_boot_gets_the_source_and_not_the_trial(guest, host, inventory):
    old_kernel = guest.run("uname -r").stdout
    guest.run(UPDATE_KERNEL)
    guest.reboot()
    assert guest.run("uname -r").stdout != old_kernel
    assert (current_source(guest), booted_with(host)) == ("hpet", ["clocksource=hpet"])
    assert "changed=0" in succeed("tune", inventory, clocksource_name="hpet").stdout
    assert_selinux_is_content(guest)


def test_the_watch_is_removed_and_installed_on_the_running_host(guest, inventory):
    succeed("watch", inventory, timer_watch_state="absent")
    succeed("watch", inventory)
    figures = watch_figures(guest)
    assert (figures["clocksource_info"]["current"], figures["clock_read_enters_kernel"]) == ("hpet", 1)
    assert guest.run("journalctl -qb -t fleetclock-watch -u fleetclock-watch.service").stdout == ""
    assert_selinux_is_content(guest)
    succeed("watch", inventory, timer_watch_state="absent")


def test_revert_clears_both_kernels_entries_and_all_that_was_baked(guest, inventory):
    succeed("revert", inventory)
    guest.reboot()
    assert (current_source(guest), last_choice(guest)) == ("tsc", None)
    # This takes the /etc/kernel/cmdline that had to outlast the boot with our argument.
    succeed("revert", inventory)
    assert guest.run(TRACES).stdout == ""
    assert_selinux_is_content(guest)


def test_it_is_baked_as_a_running_builder_too(guest, inventory):
    done = succeed("bake", inventory, clocksource_name="acpi_pm")
    assert "The image got clocksource=acpi_pm on the kernel's command line." in said(done)
    guest.reboot()
    assert current_source(guest) == "acpi_pm"
    assert_selinux_is_content(guest)
