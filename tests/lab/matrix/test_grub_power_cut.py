"""The machine is reset before each write of an edit, and loses all that had not reached its disk."""

import itertools
import subprocess

import pytest

from tests.lab.matrix.steps import last_choice
from tests.support.lab import current_source
from tests.support.playbooks import ROOT
from tests.support.tuning import boot_files

pytestmark = pytest.mark.slow
# cut_off.py dies before the write with that number. SysRq's b resets at once, and syncs nothing.
TUNE_UNTIL = "python3 /root/cut_off.py tune {} || {{ [ $? = 137 ] && echo b > /proc/sysrq-trigger; }}"
VALID = "grub-script-check /boot/grub/grub.cfg && cat /etc/default/grub /etc/default/grub.d/*.cfg | sh -n"


def test_the_guest_boots_after_each_cut_and_revert_restores_every_file(guest, host):
    places = ["-C", ROOT / "plugins", "module_utils", "-C", ROOT / "tests/lab/switching", "cut_off.py"]
    archive = subprocess.check_output(["tar", "-c", "--exclude=__pycache__", *places])
    subprocess.run([*guest.ssh_command(), "tar -x -C /root"], input=archive, check=True)
    original, files = current_source(guest), boot_files(host)

    booted_on = []
    for write in itertools.count(1):
        guest.run("sync")
        boot = guest.boot_id()
        ended = guest.run(TUNE_UNTIL.format(write), check=False)
        if ended.returncode == 0:
            break
        assert ended.returncode == 255, ended.stderr
        guest.wait_for_reboot(boot)
        guest.run(VALID)
        assert (last_choice(guest), current_source(guest)) in {(None, original), ("hpet", "hpet")}, write
        booted_on.append(current_source(guest))
        guest.run("python3 /root/cut_off.py revert")
        assert boot_files(host) == files, write
    assert len(booted_on) > 5

    # An edit that has ended must be on the disk already.
    guest.power_cycle()
    assert (last_choice(guest), current_source(guest)) == ("hpet", "hpet")
