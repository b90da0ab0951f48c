"""What the other lab tests rely on in the GRUB guest."""

import select
import socket

import pytest

from tests.support.lab import current_source, offered_sources

pytestmark = pytest.mark.slow


def test_it_trusts_the_tsc_of_two_cpus(guest):
    assert offered_sources(guest) >= {"tsc", "hpet", "acpi_pm"}
    assert guest.run("nproc").stdout == "2\n"
    assert guest.run("systemctl is-system-running --wait").stdout == "running\n"
    assert current_source(guest) in {"tsc", "kvm-clock"}


def test_it_has_the_tools_that_the_playbooks_use(host):
    for program in ("java -version", "perf --version", "hyperfine --version", "chronyc -n tracking"):
        assert host.run(program).rc == 0, program


def test_it_cannot_reach_the_machine_that_runs_it(guest):
    with socket.create_server(("127.0.0.1", 0)) as server:
        # In QEMU's user network, this address stands for the machine's loopback.
        guest.run(f"timeout 5 bash -c ': </dev/tcp/10.0.2.2/{server.getsockname()[1]}'", check=False)
        assert select.select([server], [], [], 0)[0] == []


def test_reinstalling_the_kernel_writes_the_same_menu(guest):
    menu = guest.run("cat /boot/grub/grub.cfg").stdout
    # Debian writes the menu anew only where there is one.
    guest.run("echo '# stale' >>/boot/grub/grub.cfg && dpkg --install /root/kernel.deb", timeout=600)
    assert guest.run("cat /boot/grub/grub.cfg").stdout == menu


def test_grub_reboot_lasts_one_boot_and_a_power_cycle_keeps_the_disk(guest):
    guest.run("grub-reboot '1>0'")
    assert "next_entry=1>0" in guest.run("grub-editenv list").stdout
    guest.reboot()
    assert "next_entry=\n" in guest.run("grub-editenv list").stdout

    guest.run("echo kept >/root/note && sync")
    before = guest.boot_id()
    guest.power_cycle()
    assert guest.boot_id() != before
    assert guest.run("cat /root/note").stdout == "kept\n"
