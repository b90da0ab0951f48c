"""The host's own steps are run without Ansible, which would make each of these many runs take half a minute."""

import itertools
import subprocess
from pathlib import Path

import pytest

from tests.support.playbooks import ROOT
from tests.support.tuning import boot_files, booted_with, source, succeed

pytestmark = pytest.mark.slow
VALID = "grub-script-check /boot/grub/grub.cfg && cat /etc/default/grub /etc/default/grub.d/*.cfg | sh -n"
KILLED = "137"


@pytest.fixture(scope="module")
def step(guest):
    places = ["-C", ROOT / "plugins", "module_utils", "-C", Path(__file__).parent, "cut_off.py"]
    archive = subprocess.check_output(["tar", "-c", "--exclude=__pycache__", *places])
    subprocess.run([*guest.ssh_command(), "tar -x -C /root"], input=archive, check=True)

    def run(*words):
        """True if it ran to its end."""
        result = guest.run(f"python3 /root/cut_off.py {' '.join(map(str, words))}; echo $?")
        assert result.stdout.strip() in ("0", KILLED), result.stderr
        return result.stdout.strip() == "0"

    return run


def test_cut_off_before_each_write_the_files_stay_valid_and_the_next_run_completes(guest, host, step):
    found = boot_files(host)
    step("tune")
    menu = host.file("/boot/grub/grub.cfg").content
    step("revert")
    for write in itertools.count(1):
        if step("tune", write):
            break
        guest.run(VALID)
        step("revert")
        assert (source(host), boot_files(host)) == ("tsc", found), write
        step("tune", write)
        step("tune")
        assert (source(host), host.file("/boot/grub/grub.cfg").content) == ("hpet", menu), write
        step("revert")
    assert write > 8
    step("revert")


def test_a_half_edited_guest_boots_and_the_playbook_finishes_the_edit(guest, host, inventory, step):
    found = boot_files(host)
    for write in itertools.count(1):
        assert not step("tune", write)
        if host.file("/etc/default/grub.d/zz-fleetclock.cfg").exists:
            break
        step("revert")
    assert not host.file("/boot/grub/grub.cfg").contains("clocksource")
    guest.power_cycle()
    assert (booted_with(host), source(host)) == ([], "tsc")
    succeed("tune", inventory, clocksource_name="hpet")
    assert host.file("/boot/grub/grub.cfg").contains("clocksource=hpet")
    succeed("revert", inventory)
    assert (source(host), boot_files(host)) == ("tsc", found)
