"""A guest with SELinux, a TPM and a package mirror of its own."""

import subprocess
from dataclasses import dataclass

import pytest

from lab import programs
from lab.machine import Machine
from tests.support.fake_hosts import said, wait_until
from tests.support.lab import current_source, running
from tests.support.playbooks import run_playbook
from tests.support.tuning import boot_files, succeed

pytestmark = pytest.mark.slow
MISLABELLED = "restorecon -n -v -R -i /boot /etc/default /etc/systemd /usr/local /var/lib/fleetclock | sort"
# Nothing under /etc tells of this disk.
BIND_A_DISK = """
modprobe -a loop dm-crypt
truncate -s 32M /root/disk
losetup /dev/loop0 /root/disk
printf lab | cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/loop0 -
PASSWORD=lab systemd-cryptenroll --tpm2-device=auto --tpm2-pcrs=8 /dev/loop0
/lib/systemd/systemd-cryptsetup attach data /dev/loop0 - tpm2-device=auto,headless
"""


@dataclass(frozen=True)
class WithTpm(Machine):
    socket: str = ""

    def command(self, console):
        tpm = ["-chardev", f"socket,id=swtpm,path={self.socket}", "-tpmdev", "emulator,id=tpm,chardev=swtpm"]
        return [*super().command(console), *tpm, "-device", "tpm-tis,tpmdev=tpm"]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    socket = folder / "tpm"
    state = ["--tpmstate", f"dir={folder}", "--ctrl", f"type=unixio,path={socket}"]
    with subprocess.Popen(["timeout", "3600", programs.find("swtpm"), "socket", "--tpm2", *state]) as tpm:
        try:
            wait_until(socket.exists)
            with running("server", folder, WithTpm(socket=str(socket))) as booted:
                yield booted
        finally:
            tpm.terminate()


def test_every_edited_file_has_the_label_that_the_policy_gives_it(guest, inventory):
    assert ":boot_t:" in guest.run("stat -c %C /boot/grub/grub.cfg").stdout
    assert guest.run("getenforce").stdout == "Permissive\n"
    found = guest.run(MISLABELLED).stdout

    for persist in ("cmdline", "unit"):
        succeed("tune", inventory, clocksource_name="hpet", clocksource_persist=persist)
        assert guest.run(MISLABELLED).stdout == found, persist
    succeed("revert", inventory)
    assert guest.run(MISLABELLED).stdout == found


def test_a_disk_that_the_tpm_unlocks_keeps_tune_from_the_command_line(guest, host, inventory):
    guest.run(f"set -e{BIND_A_DISK}")
    original, files = current_source(guest), boot_files(host)

    refused = run_playbook("tune", "-i", inventory, clocksource_name="acpi_pm")
    assert refused.returncode == 2
    assert "The LUKS header of /dev/loop0 shows that a disk unlocks through the TPM" in said(refused)
    assert (current_source(guest), boot_files(host)) == (original, files)


def test_monitoring_installs_influxdb_on_loopback_and_behind_a_login(guest, host, inventory):
    assert not host.file("/usr/bin/influxd").exists
    passwords = {
        "timer_monitoring_admin_password": "for the admin",
        "timer_monitoring_reader_password": "for the reader",
        "timer_results_influxdb_username": "writer",
        "timer_results_influxdb_password": "for the writer",
    }
    succeed("monitoring", inventory, timer_monitoring_grafana=False, **passwords)

    assert guest.run("systemctl is-active influxdb && systemctl is-enabled influxdb").stdout == "active\nenabled\n"
    assert guest.run("ss -Hltn 'sport = 8086'").stdout.split()[3::5] == ["127.0.0.1:8086"]
    ask = "exec 3<>/dev/tcp/127.0.0.1/8086; printf 'GET /query?q=SHOW+DATABASES{} HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    assert "401 Unauthorized" in guest.run(ask.format("")).stdout
    assert '["fleetclock"]' in guest.run(ask.format("&u=writer&p=for+the+writer")).stdout
