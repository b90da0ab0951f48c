"""tune and revert on one fake host."""

import pytest

from tests.support.fake_hosts import ENVIRONMENT, MARK, REBOOT, said, wait_until
from tests.support.killing import killed_afterwards
from tests.support.playbooks import playbook_command, run_playbook

LOG_SOURCE = "cat /sys/devices/system/clocksource/clocksource0/current_clocksource >> /events"


def test_check_then_tune_twice_then_revert(fleet):
    host = fleet.add("one")
    found = host.files()

    check = fleet.run("tune", "--check", "--diff", clocksource_name="kvm-clock")
    assert "-tsc +kvm-clock" in said(check)
    assert "+ linux /boot/vmlinuz root=/dev/vda1 ro quiet clocksource=kvm-clock" in said(check)
    assert (check.returncode, host.source, host.files()) == (0, "tsc", found)

    first = fleet.run("tune", clocksource_name="kvm-clock", clocksource_health_command=LOG_SOURCE)
    assert (first.returncode, host.source) == (0, "kvm-clock"), first.stdout
    assert host.events == ["tsc", "kvm-clock"]
    assert "clocksource=kvm-clock" in host.read("boot/grub/grub.cfg")

    assert "changed=0" in fleet.run("tune", clocksource_name="kvm-clock").stdout

    host.boot()
    assert host.source == "kvm-clock"
    reverted = fleet.run("revert", clocksource_state="present")
    assert (reverted.returncode, host.source, host.files()) == (0, "tsc", found)


@pytest.mark.parametrize("arguments", [(), ("--check",)])
def test_the_controller_is_refused(arguments):
    # No kernel offers this name, so that even a broken guard would change nothing.
    result = run_playbook("tune", *arguments, clocksource_name="never-offered")
    assert result.returncode == 2
    assert "this would change the controller itself" in said(result)


def test_the_controller_is_recognised_behind_another_connection(fleet):
    host = fleet.add("myself")
    with open("/proc/sys/kernel/random/boot_id") as own:
        host.write("proc/sys/kernel/random/boot_id", own.read())
    result = fleet.run("tune", clocksource_name="hpet")
    assert (result.returncode, host.source) == (2, "tsc")
    assert "the controller's own kernel" in said(result)


def test_a_clock_that_stands_still_by_the_controllers_is_rolled_back(fleet):
    host = fleet.add("one")
    found = host.files()
    # Once the host has its own /proc/uptime, the real one is no longer lent to it.
    freeze = "grep -q hpet /sys/devices/system/clocksource/*/current* && mkdir /m && mount --bind /proc /m"
    result = fleet.run(
        "tune", clocksource_name="hpet", clocksource_health_command=f"{freeze} && echo 5.00 > /m/uptime; true"
    )
    assert (result.returncode, host.source, host.files()) == (2, "tsc", found)
    assert "of the controller's rate. Rolled back to tsc" in said(result)


def test_the_host_goes_back_when_the_controller_is_killed(fleet):
    host = fleet.add("one")
    found = host.files()
    variables = {"clocksource_name": "hpet", "clocksource_soak_seconds": 4, "clocksource_rollback_seconds": 5}
    command = playbook_command("tune", "-i", fleet.inventory, **fleet.variables(**variables))
    with killed_afterwards(command, ENVIRONMENT):
        wait_until(lambda: host.source == "hpet")
    wait_until(lambda: host.source == "tsc")
    assert host.files() == found


def test_a_reboot_comes_between_drain_and_undrain_and_before_the_edit(fleet):
    host = fleet.add("one")
    health = "grep -v trial /boot/grub/grub.cfg | grep -c hpet >> /events; true"
    result = fleet.run("tune", **REBOOT, clocksource_health_command=health)
    assert result.returncode == 0, result.stdout
    assert "fleetclock.trial=hpet" in host.read("proc/cmdline")
    assert host.events == ["0", "0", "drain", "reboot", "0", "undrain"]
    assert "trial" not in host.read("boot/grub/grub.cfg")
    host.boot()
    assert host.source == "hpet"


def test_a_second_tune_does_not_reboot_and_revert_does_when_asked(fleet):
    host = fleet.add("one")
    found = host.files()
    fleet.run("tune", **REBOOT)
    assert "changed=0" in fleet.run("tune", **REBOOT).stdout
    assert fleet.run("revert", **REBOOT).returncode == 0
    assert host.events == ["drain", "reboot", "undrain"] * 2
    assert "hpet" not in host.read("proc/cmdline")
    assert host.files() == found


@pytest.mark.parametrize(
    ("variables", "events"),
    [
        ({"clocksource_health_command": "! grep -q trial /proc/cmdline"}, ["drain", "reboot"]),
        ({"clocksource_drain_command": "exit 3"}, []),
    ],
)
def test_a_failure_around_the_reboot_leaves_the_host_as_it_was(fleet, variables, events):
    host = fleet.add("one")
    found = host.files()
    result = fleet.run("tune", **{**REBOOT, **variables})
    assert (result.returncode, host.source, host.files()) == (2, "tsc", {**found, MARK: host.read(MARK).encode()})
    assert (host.mark["state"], host.mark["drained"]) == ("failed", True)
    assert host.events == events
    assert "back as they were. The undrain command was not run." in said(result)


def test_the_operator_is_told_to_power_cycle_a_host_that_does_not_come_back(fleet):
    host = fleet.add("one")
    host.write("hangs-at-boot", "yes")
    result = fleet.run("tune", **REBOOT, clocksource_reboot_timeout_seconds=2)
    assert result.returncode == 2
    assert "Power-cycle it" in said(result)


def test_a_secret_in_a_command_is_not_shown(fleet):
    fleet.add("one", clocksource_health_command="true --token hunter2; exit 1")
    result = fleet.run("tune", "-vvv", clocksource_name="hpet")
    assert "before the change the health command failed: exit status 1" in said(result)
    assert "hunter2" not in result.stdout
