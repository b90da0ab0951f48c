"""An operator pastes what is printed, in an inventory that also has a pinned host and one that is down."""

import re

import pytest

from tests.support.fake_hosts import ENVIRONMENT, FakeFleet, paste, printed
from tests.support.lab import CLOCKSOURCE, current_source
from tests.support.playbooks import run_playbook
from tests.support.sshd import free_port
from tests.support.tuning import boot_files

pytestmark = pytest.mark.slow


def lists(run):
    return {path.stem: path.read_text().split() for path in run.glob("todo/*")}


def test_from_an_audit_to_the_way_back(guest, host, inventory, tmp_path):
    # The lab runs one guest at a time, so a fake host is the pinned one at first.
    others = FakeFleet(tmp_path / "others")
    pinned = others.add("pinned", offered="hpet tsc", clocksource_name="hpet", clocksource_persist="none")
    others.add("down", ansible_connection="ssh", ansible_host="127.0.0.1", ansible_port=free_port())
    guest.run(f"echo hpet > {CLOCKSOURCE}/current_clocksource")
    files, pinned_files, results = boot_files(host), pinned.files(), tmp_path / "results"

    def run(playbook, **variables):
        inventories = ("-i", inventory, "-i", others.inventory)
        return run_playbook(playbook, *inventories, env=ENVIRONMENT, timer_results_dir=results, **variables)

    audited = run("audit", timer_results_run_id="first")
    assert lists(results / "first") == {"tune": [guest.name], "unreachable": ["down"]}, audited.stdout
    command = audited.stdout.splitlines()[-1]

    checked = paste(f"{command} --check --diff")
    assert checked.returncode == 0, checked.stdout
    assert f"+++ after: {guest.name}: /boot/grub/grub.cfg" in checked.stdout
    assert (current_source(guest), boot_files(host)) == ("hpet", files)

    tuned = paste(command)
    assert (tuned.returncode, current_source(guest)) == (0, "tsc"), tuned.stdout
    assert "clocksource=tsc" in guest.run("cat /boot/grub/grub.cfg").stdout

    reverted = paste(printed(tuned, "To go back"))
    assert (reverted.returncode, current_source(guest), boot_files(host)) == (0, "hpet", files), reverted.stdout
    assert (pinned.source, pinned.files()) == ("hpet", pinned_files)

    # Now the guest is pinned too, and the whole inventory is selected.
    others.declare(clocksource_name="hpet", clocksource_persist="none")
    run("audit", timer_results_run_id="second")
    assert "tune" not in lists(results / "second")
    whole = run("tune")
    assert (whole.returncode, current_source(guest), boot_files(host)) == (4, "hpet", files), whole.stdout
    assert re.search("^1 unreachable, 2 already as asked", whole.stdout, re.MULTILINE)
