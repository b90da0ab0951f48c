"""The grub guest, made over into a host that boots by extlinux, and then into one with no Python."""

import pytest

from tests.lab.matrix.steps import measured, paths, round_trip
from tests.support.audits import audit_of
from tests.support.fake_hosts import said
from tests.support.lab import current_source, send_package
from tests.support.playbooks import run_playbook

pytestmark = pytest.mark.slow
# GRUB only starts the partition's boot sector, as a master boot record would.
TO_EXTLINUX = """
set -e
mkdir /boot/extlinux
/opt/extlinux/usr/bin/extlinux --install /boot/extlinux
arguments=$(cut -d ' ' -f 2- /proc/cmdline)
printf 'DEFAULT linux\\nLABEL linux\\n LINUX %s\\n INITRD %s\\n APPEND %s\\n' /boot/vmlinuz-* /boot/initrd.img-* \\
  "$arguments" >/boot/extlinux/extlinux.conf
printf 'insmod chain\\nchainloader +1\\nboot\\n' >/boot/grub/grub.cfg
sync
"""


def test_round_trip_under_extlinux(guest, inventory, tmp_path):
    send_package(guest, "extlinux", tmp_path)
    guest.run(TO_EXTLINUX)
    guest.reboot()
    assert " initrd=/boot/initrd" in guest.run("cat /proc/cmdline").stdout
    assert audit_of(inventory, tmp_path)["audit"]["next_boot"]["loader"] == "syslinux"

    round_trip(guest, inventory, "hpet")


def test_without_python_it_is_audited_through_sudo_and_measured_and_a_change_names_the_package(
    guest, inventory, tmp_path
):
    source = current_source(guest)
    before = audit_of(inventory, tmp_path)
    guest.run("rm /usr/bin/python3*; echo 'Defaults requiretty' >/etc/sudoers.d/terminal")

    through_sudo = audit_of(inventory, tmp_path, "--become", ansible_user="operator1", ansible_pipelining=False)
    as_user = audit_of(inventory, tmp_path, ansible_user="operator1")

    assert (through_sudo["audit"], through_sudo["findings"]) == (before["audit"], before["findings"])
    assert (as_user["audit"]["root"], as_user["audit"]["path"]) == (False, before["audit"]["path"])
    record = measured(
        "benchmark", inventory, tmp_path / "runs", ansible_user="operator1", timer_bench_languages=["c", "java"]
    )
    assert paths(record) == {source: before["audit"]["path"]}
    assert {row["language"] for row in record["measurements"]} == {"c", "java"}
    refused = run_playbook("tune", "-i", inventory, clocksource_name="acpi_pm")
    assert refused.returncode == 2 and "`apt-get install python3`" in said(refused)
