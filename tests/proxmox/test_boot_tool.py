"""Lab guests, made over into hosts that proxmox-boot-tool boots. Debian does not package the tool, so
PROXMOX_SOURCE names a checkout of proxmox-kernel-helper."""

import os
import subprocess

import pytest

from lab.inventory import write_inventory
from tests.lab.matrix.steps import last_choice
from tests.support.audits import audit_of
from tests.support.fake_hosts import said
from tests.support.lab import current_source, running, send, send_package
from tests.support.playbooks import run_playbook
from tests.support.tuning import succeed

LIST = "/etc/kernel/proxmox-boot-uuids"
# The tool's own `init` wants a partition of 256 MiB, so these do what it would.
TO_SYSTEMD_BOOT = f"""
rm -r /boot/efi/loader/entries/* /boot/efi/$(cat /etc/machine-id)
mkdir /boot/efi/EFI/proxmox
echo 'default proxmox-*' >/boot/efi/loader/loader.conf
umount /boot/efi
sed -i /efi/d /etc/fstab
blkid -o value -s UUID /dev/vda1 >{LIST}
"""
TO_GRUB = f"""
export LD_LIBRARY_PATH=/opt/libfdisk1/usr/lib/x86_64-linux-gnu
sfdisk="/opt/fdisk/sbin/sfdisk --force --no-reread --no-tell-kernel /dev/vda"
echo ,1MiB | $sfdisk -N 1
echo 2MiB,127MiB,U | $sfdisk --append
resizepart /dev/vda 1 2048
addpart /dev/vda 3 4096 260096
mkfs.vfat -F 32 /dev/vda3
mount /dev/vda3 /mnt
grub-install --boot-directory /mnt --target i386-pc /dev/vda
umount /mnt
blkid -o value -s UUID /dev/vda3 >{LIST}
"""


@pytest.fixture(params=["uefi", "grub"])
def guest(request, tmp_path):
    assert os.environ.get("PROXMOX_SOURCE"), "Set PROXMOX_SOURCE to a checkout of proxmox-kernel-helper."
    install = ["make", "-C", f"{os.environ['PROXMOX_SOURCE']}/src", "install", f"DESTDIR={tmp_path}/files"]
    subprocess.run(install, check=True, timeout=60)
    # It stands in for a grub-install that only the package moves aside.
    (tmp_path / "files/usr/sbin/grub-install").unlink()
    subprocess.run(["tar", "-cf", tmp_path / "tool.tar", "-C", tmp_path / "files", "etc", "usr"], check=True)
    with running(request.param, tmp_path) as booted:
        send(booted, tmp_path / "tool.tar", "/run/tool.tar")
        for package in ("fdisk", "libfdisk1"):
            send_package(booted, package, tmp_path)
        make_over = TO_SYSTEMD_BOOT if request.param == "uefi" else TO_GRUB
        booted.run(
            f"set -e; tar -xf /run/tool.tar -C / --no-same-owner\n{make_over}"
            "udevadm trigger --settle --subsystem-match=block; proxmox-boot-tool refresh; sync",
            timeout=600,
        )
        booted.reboot()
        yield booted


def bytes_written(guest):
    partition = f"$(basename $(readlink /dev/disk/by-uuid/$(cat {LIST})))"
    return 512 * int(guest.run(f"cat /sys/class/block/{partition}/stat").stdout.split()[6])


def test_the_choice_outlasts_a_power_cut_and_a_refresh_and_is_reverted(guest, tmp_path):
    inventory = write_inventory(tmp_path / "inventory.yml", {guest.name: guest})
    original, line = current_source(guest), guest.run("cat /proc/cmdline").stdout.split()
    kernel = int(guest.run("stat -c %s /boot/vmlinuz-*").stdout)
    assert audit_of(inventory, tmp_path)["audit"]["next_boot"]["loader"] == "proxmox-boot-tool"

    succeed("tune", inventory, clocksource_name="hpet")
    assert 0 < bytes_written(guest) < kernel / 10, "the kernel was copied again"
    assert "changed=0" in succeed("tune", inventory, clocksource_name="hpet").stdout
    assert audit_of(inventory, tmp_path)["audit"]["next_boot"]["clocksource"] == "hpet"
    guest.power_cycle()
    assert (guest.run("cat /proc/cmdline").stdout.split(), current_source(guest)) == (
        [*line, "clocksource=hpet"],
        "hpet",
    )

    guest.run("proxmox-boot-tool refresh", timeout=600)
    assert bytes_written(guest) > kernel
    guest.reboot()
    assert last_choice(guest) == "hpet"

    succeed("revert", inventory, clocksource_reboot=True)
    assert (guest.run("cat /proc/cmdline").stdout.split(), current_source(guest)) == (line, original)

    # The tool passes over a partition that it does not recognise, and ends well.
    guest.run(f"mount /dev/disk/by-uuid/$(cat {LIST}) /mnt && rm -rf /mnt/grub /mnt/loader && umount /mnt")
    failed = run_playbook("tune", "-i", inventory, clocksource_name="hpet", clocksource_soak_seconds=2)
    assert failed.returncode == 2 and "did not update /dev/disk/by-uuid/" in said(failed)
    assert current_source(guest) == original
