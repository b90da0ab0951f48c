"""Whatever goes wrong, no file is torn and no host looks healthy."""

import shlex
import shutil
import subprocess

import pytest

from tests.support.fake_hosts import SYSFS
from tests.support.watch import Watched, samples


@pytest.fixture
def host(tmp_path):
    watched = Watched(tmp_path)
    watched.last_success = watched.check()["watch_last_success_timestamp_seconds"]
    return watched


def on_full_disk(host, folder, then):
    """One sound check on a small file system, which then fills up. Returns what the next check said, and `then`."""
    check, folder = shlex.join(map(str, host.command)), shlex.quote(str(folder))
    script = f"""mount -t tmpfs -o size=64k none {folder} && {check} || exit 9
        cat /dev/zero >{folder}/filler 2>/dev/null; {check}; echo "status $?"; cd {folder}; {then}"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stderr, done.stdout.split()


def test_on_a_full_disk_the_last_figures_are_withdrawn(host):
    said, printed = on_full_disk(host, host.textfiles, "ls -A")

    assert printed == ["status", "1", "filler"]
    assert "fleetclock.prom: No space left on device. Free some space" in said


def test_with_no_room_for_its_state_it_reports_a_failure(host):
    said, printed = on_full_disk(host, host.state, "ls -A")

    assert printed == ["status", "1", "filler", "lock", "state"]
    assert "No space left on device" in said
    assert (host.figures["watch_success"], host.figures["watch_problem_info"]) == (0, {"name": "state"})


def test_a_missing_folder_is_named(host):
    shutil.rmtree(host.textfiles)

    done = host.run()

    assert done.returncode == 1
    assert f"cannot write {host.textfiles}/fleetclock.prom: No such file or directory" in done.stderr


@pytest.mark.parametrize(("path", "problem"), [("dev/kmsg", "kernel_log"), (f"{SYSFS}/current_clocksource", "sysfs")])
def test_what_it_cannot_read_is_a_failure(host, path, problem):
    (host.root / path).unlink()

    assert host.run().returncode == 1
    assert (host.figures["watch_success"], host.figures["watch_problem_info"]) == (0, {"name": problem})
    assert host.figures["watch_last_success_timestamp_seconds"] == host.last_success
    assert ("clocksource_fell_back" in host.figures) == (problem != "sysfs")


def test_a_verdict_given_while_the_log_was_closed_is_found_once_it_opens(host):
    (host.root / "dev/kmsg").unlink()
    host.offer("hpet acpi_pm")
    host.run()
    assert host.figures["clocksource_fell_back"] == 1

    host.demote()

    assert host.check()["tsc_lost_info"]["cause"] == "watchdog"


@pytest.mark.parametrize("damage", [b"", b"\0" * 500, b"boot first\ncurrent hpet\nchecked.wall 5"])
def test_a_damaged_state_invents_no_change(host, damage):
    (host.state / "state").write_bytes(damage)

    assert (host.check()["clock_steps_total"], host.said) == (0, "")


def test_checks_at_once_take_turns(host):
    host.demote()
    (host.textfiles / ".fleetclock.prom.new-killed").touch()
    checks = [subprocess.Popen(host.command, stderr=subprocess.PIPE, text=True) for _ in range(8)]

    while any(check.poll() is None for check in checks):
        assert list(samples((host.textfiles / "fleetclock.prom").read_text()))[-1].startswith("watch_last_success")
        assert host.line.endswith("\n")

    assert [check.returncode for check in checks] == [0] * 8
    assert "".join(check.communicate()[1] for check in checks).count("changed from tsc to hpet") == 1
    assert [event["event"] for event in host.events] == ["tsc_lost", "source"]
    assert sorted(path.name for path in host.textfiles.iterdir()) == ["fleetclock.influx", "fleetclock.prom"]


def test_a_wrong_option_prints_the_usage(host):
    done = subprocess.run([host.command[0], "--textfile"], capture_output=True, text=True)

    assert done.returncode == 2 and "usage: watch" in done.stderr
