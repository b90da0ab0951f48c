"""`make lab-qualify` as the README gives it, and the expiry on a booted guest."""

import json
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching import expiry, visiting
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.lab import Lab

from lab.inventory import connection_variables, write_inventory
from tests.support.audits import audit_of
from tests.support.fake_hosts import wait_until
from tests.support.lab import running
from tests.support.playbooks import run_in_clone
from tests.support.runs import host_files

pytestmark = pytest.mark.slow


def lab_qualify(folder, *words, arguments=""):
    """Returns the finished command, and the type, verdict, booted source and source to bake of each row."""
    arguments += f" -e timer_results_dir={folder} -e timer_results_run_id=run"
    # The tests have the libraries already.
    command = ["make", "--assume-old=.venv/.runtime", "lab-qualify", *words, f"ARGS={arguments}"]
    done = run_in_clone(command, env={"FLEETCLOCK_LAB_DIR": folder / "lab", "MAKEFLAGS": ""}, timeout=2400)
    print(done.stdout)
    assert list((folder / "lab/launched").iterdir()) == []
    rows = json.loads((folder / "run/qualification.json").read_text())["types"]
    return done, [(row["instance_type"], row["verdict"], *row["booted"], row["bake"]) for row in rows]


def test_the_labs_image_is_baked_and_passes_on_two_kinds_of_guest(tmp_path):
    done, rows = lab_qualify(tmp_path)
    assert rows == [("grub", "pass", "tsc", "tsc"), ("nohpet", "pass", "tsc", "tsc")]
    offered = [record["host"]["clocksource"]["available"] for record in host_files(tmp_path / "run").values()]
    assert sorted("hpet" in names for names in offered) == [False, True]
    assert done.returncode == 0 and "2 of 2 instance types qualified." in done.stdout


def test_an_image_with_a_wrong_source_fails(tmp_path):
    done, rows = lab_qualify(tmp_path, "CLOCKSOURCE=acpi_pm", arguments="-e timer_launch_types=grub")
    assert rows == [("grub", "fail", "acpi_pm", "tsc")]
    assert done.returncode and "The image boots on acpi_pm, and should boot on tsc." in done.stdout


def test_the_expiry_changes_no_finding_and_powers_off_after_a_reboot(tmp_path):
    with running("grub", tmp_path) as guest:
        inventory = write_inventory(tmp_path / "hosts.yml", {"one": guest})
        before = audit_of(inventory, tmp_path)
        # As user data would set it, before the controller does.
        guest.run("sh", stdin=expiry.script(int(time.time()) + 3600))
        after = audit_of(inventory, tmp_path)
        assert [one["id"] for one in after["findings"]] == [one["id"] for one in before["findings"]]
        assert after["advice"] == before["advice"]

        expires = int(time.time()) + 120
        visiting.arm(
            "one", {**connection_variables(guest), "ansible_user": "operator1"}, Lab().proof(""), expires, tmp_path
        )
        guest.reboot()
        wait_until(lambda: not guest.running, 400, pause=1)
        # The guest's clock is set from a chip that counts whole seconds.
        assert time.time() > expires - 5 and "Power down" in guest.console()

        # It was off at its expiry, as it may be in the middle of a reboot.
        guest.power_cycle(wait=False)
        wait_until(lambda: not guest.running, 400, pause=1)
        assert guest.console().count("Power down") == 2
