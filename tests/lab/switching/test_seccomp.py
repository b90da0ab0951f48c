"""Leaving the vDSO beside real services whose seccomp filters forbid clock_gettime."""

import re
from pathlib import Path

import pytest

from tests.support.c_programs import STRICT, output_of, zig
from tests.support.fake_hosts import said, wait_until
from tests.support.lab import CLOCKSOURCE, current_source, send
from tests.support.playbooks import run_playbook
from tests.support.tuning import SMOKE, SOAK, boot_files, succeed

pytestmark = pytest.mark.slow
PROGRAM = "/usr/local/bin/sandboxed"
KILLED = r"sandboxed \(pid \d+, victim.service\) was killed by its seccomp filter for calling clock_gettime"
HARDENED = (
    "-p DynamicUser=yes -p SystemCallFilter=@system-service -p SystemCallArchitectures=native -p LockPersonality=yes "
    "-p RestrictAddressFamilies=AF_UNIX -p ProtectKernelTunables=yes -p ProtectKernelModules=yes -p ProtectClock=yes "
    "-p ProtectKernelLogs=yes -p ProtectHostname=yes -p PrivateDevices=yes -p RestrictNamespaces=yes "
    "-p RestrictRealtime=yes -p MemoryDenyWriteExecute=yes"
)
AT_BOOT = f"""
printf '%s\\n' '[Service]' 'ExecStart={PROGRAM}' >/etc/systemd/system/late.service
systemctl add-wants multi-user.target late.service
"""


@pytest.fixture(scope="module", autouse=True)
def programs(guest, tmp_path_factory):
    built, source = tmp_path_factory.mktemp("c") / "sandboxed", Path(__file__).with_name("sandboxed.c")
    for target, options in ((PROGRAM, []), (f"{PROGRAM}32", ["-target", "x86-linux-musl"])):
        output_of(*zig("x86_64"), *options, *STRICT, "-O2", source, "-lpthread", "-o", built)
        send(guest, built, target)


@pytest.fixture(autouse=True)
def left_as_found(guest, host):
    files = boot_files(host)
    yield
    guest.run("systemctl stop 'victim*'; systemctl reset-failed")
    assert (current_source(guest), boot_files(host)) == ("tsc", files)
    wait_until(lambda: "Ansiball" not in host.check_output("ps -eo args"), pause=1)


def start(guest, command=PROGRAM, unit="victim", settings=""):
    guest.run(f"systemd-run -p Type=exec --unit {unit} {settings} {command}")


def failure(playbook, inventory, *arguments, **variables):
    result = run_playbook(playbook, "-i", inventory, *arguments, **{**SOAK, **variables})
    assert result.returncode != 0, said(result)
    return said(result)


def test_a_stock_guest_with_a_hardened_service_is_not_refused(guest, inventory):
    start(guest, "sleep 1000", settings=HARDENED)
    assert "seccomp" not in said(succeed("tune", inventory, clocksource_name="hpet"))
    assert current_source(guest) == "hpet"
    succeed("revert", inventory)


@pytest.mark.parametrize("arguments", [["--check"], []])
def test_services_at_risk_are_named_and_left_running(guest, host, inventory, arguments):
    start(guest)
    start(guest, unit="victim-hardened", settings=HARDENED)
    start(guest, "sleep 1000", "victim-denied", "-p SystemCallFilter=~clock_gettime")
    output = failure("tune", inventory, *arguments, clocksource_name="hpet")
    assert "victim.service) has a seccomp filter of its own" in output
    assert "victim-hardened.service) has a seccomp filter of its own" in output
    assert "victim-denied.service) has a seccomp filter that forbids clock_gettime" in output
    assert host.service("victim").is_running


def test_a_forced_tune_names_each_death_and_rolls_back(guest, inventory):
    start(guest)
    start(guest, f"{PROGRAM}32", "victim-32")
    start(guest, f"{PROGRAM} trap", "victim-trap", "-p Restart=always")
    output = failure("tune", inventory, clocksource_name="hpet", clocksource_force=True)
    assert re.search(KILLED, output), output
    assert "victim-32.service) was killed by its seccomp filter for calling clock_gettime64" in output
    assert "victim-trap.service) ended with status 131" in output
    assert "Rolled back to tsc" in output


def test_a_service_that_merely_ends_is_not_blamed(guest, host, inventory):
    start(guest, f"{PROGRAM} leave")
    # Old enough to be blamed, if how it ended were not known.
    guest.run("sleep 10")
    succeed("tune", inventory, clocksource_name="hpet", clocksource_force=True)
    assert not host.service("victim").is_running
    succeed("revert", inventory)


def test_compare_notices_a_killed_thread_that_the_log_does_not_show(guest, inventory, tmp_path):
    logged = guest.run("sysctl -n kernel.seccomp.actions_logged").stdout.strip()
    guest.run("sysctl kernel.seccomp.actions_logged=log")
    start(guest, f"{PROGRAM} thread")
    variables = {**SMOKE, "timer_results_dir": tmp_path, "clocksource_compare": ["hpet"], "clocksource_force": True}
    output = failure("compare", inventory, **variables)
    guest.run(f"sysctl 'kernel.seccomp.actions_logged={logged}'")
    assert "victim.service) was killed by SIGSYS" in output


def test_a_revert_out_of_the_vdso_is_refused_and_when_forced_goes_back(guest, host, inventory):
    guest.run(f"echo hpet >{CLOCKSOURCE}/current_clocksource")
    succeed("tune", inventory, clocksource_name="tsc")
    tuned = boot_files(host)
    start(guest)
    assert "victim.service) has a seccomp filter of its own" in failure("revert", inventory)
    assert host.service("victim").is_running

    output = failure("revert", inventory, clocksource_force=True)
    assert re.search(KILLED, output), output
    assert current_source(guest) == "tsc"
    assert [line for line in boot_files(host) if "rollout.json" not in line] == tuned

    succeed("revert", inventory)
    assert current_source(guest) == "hpet"
    guest.run(f"echo >{CLOCKSOURCE}/current_clocksource")


def test_a_service_that_dies_in_the_trial_boot_undoes_the_change(guest, host, inventory):
    guest.run(AT_BOOT)
    output = failure("tune", inventory, clocksource_name="hpet", clocksource_reboot=True)
    assert re.search(r"(sandboxed|late.service) \(pid \d+\) was killed by", output), output
    assert "clocksource=hpet" not in host.file("/boot/grub/grub.cfg").content_string
    guest.run("find /etc/systemd -name late.service -delete")
    succeed("revert", inventory)
