"""A run that finds what an earlier one left open."""

import pytest

from tests.support.fake_hosts import ENVIRONMENT, REBOOT, paste, printed, said, wait_until
from tests.support.killing import killed_afterwards
from tests.support.playbooks import playbook_command

BY_RACK = {**REBOOT, "clocksource_failure_domain": "rack"}
UNDRAIN_CAN_BREAK = {**BY_RACK, "clocksource_undrain_command": "test ! -e /broken && echo undrain >> /events"}
WHOLE_TURN = ["drain", "reboot", "undrain"]


@pytest.fixture
def racks(fleet):
    """a1 is drained, and its undrain has failed."""
    a1, b1 = fleet.add("a1", rack="a"), fleet.add("b1", rack="b")
    a1.write("broken", "")
    failed = fleet.run("tune", **UNDRAIN_CAN_BREAK)
    assert (failed.returncode, a1.events, b1.events) == (2, ["drain", "reboot"], [])
    return a1, b1, failed


def test_no_other_rack_is_drained_until_the_first_is_back_in_service(fleet, racks):
    a1, b1, failed = racks

    again = fleet.run("tune", **UNDRAIN_CAN_BREAK)
    assert (again.returncode, b1.events) == (2, [])
    assert "An earlier tune left a1 failed and drained" in said(again)
    assert "STILL DRAINED: a1" in failed.stdout
    assert "STILL DRAINED: a1" in again.stdout

    forgetful = fleet.run("tune", **{**BY_RACK, "clocksource_drain_command": "", "clocksource_undrain_command": ""})
    assert (forgetful.returncode, b1.events) == (2, [])
    assert "The earlier run had a clocksource_undrain_command, and this one has none" in said(forgetful)

    (a1.root / "broken").unlink()
    mended = fleet.run("tune", **UNDRAIN_CAN_BREAK)
    assert (mended.returncode, a1.events, b1.events) == (0, WHOLE_TURN, WHOLE_TURN), mended.stdout
    assert (a1.mark, b1.mark) == (None, None)


def test_an_open_host_out_of_reach_stops_the_run_until_it_is_written_off(fleet, racks):
    a1, b1, _ = racks
    a1.write("vanished", "")
    fleet.declare(**BY_RACK)

    for limit, status in (("all", 4), ("b1", 2)):
        stopped = fleet.run("tune", "--limit", limit)
        assert (stopped.returncode, b1.events) == (status, []), stopped.stdout
        assert "An earlier tune left a1 failed and drained" in said(stopped)

    written_off = paste(printed(stopped, "To write it off and go on"))
    assert (written_off.returncode, b1.events) == (0, WHOLE_TURN), written_off.stdout


def test_another_controller_learns_of_the_drain_from_the_host(fleet, racks, tmp_path):
    _, b1, _ = racks
    elsewhere = fleet.run("tune", **UNDRAIN_CAN_BREAK, clocksource_ledger_dir=tmp_path / "empty")
    assert (elsewhere.returncode, b1.events) == (2, [])
    assert "An earlier tune left a1 failed and drained" in said(elsewhere)


def test_a_tuned_canary_that_is_now_sick_stops_the_rest(fleet):
    canary, later = fleet.add("canary"), fleet.add("later")
    variables = {"clocksource_name": "hpet", "clocksource_health_command": "test ! -e /sick"}
    assert fleet.run("tune", "--limit", "canary", **variables).returncode == 0
    canary.write("sick", "")
    result = fleet.run("tune", **variables)
    assert (result.returncode, later.source) == (2, "tsc")
    assert "Stopped: Our change may be what is wrong with canary" in said(result)


def test_a_run_that_was_killed_in_the_trial_boot_is_finished(fleet):
    host = fleet.add("one")
    variables = {**REBOOT, "clocksource_soak_seconds": 3}
    command = playbook_command("tune", "-i", fleet.inventory, **fleet.variables(**variables))
    with killed_afterwards(command, ENVIRONMENT):
        wait_until(lambda: "fleetclock.trial" in host.read("proc/cmdline"), 120)
    assert host.events == ["drain", "reboot"]

    result = fleet.run("tune", **REBOOT)

    assert (result.returncode, host.events) == (0, WHOLE_TURN), result.stdout
    host.boot()
    assert (host.source, "trial" in host.read("boot/grub/grub.cfg")) == ("hpet", False)
