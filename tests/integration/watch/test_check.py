"""What the check sees and remembers."""

import json
import os
import subprocess
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import journal
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import cmdline
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.path_probe import time_path
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.audits import finding
from tests.support.machines import audited
from tests.support.playbooks import ROOT
from tests.support.watch import BOOT_ID, WATCHDOG, Watched, samples, watch_program

FIRST_RELEASES_STATE = (
    "boot first\ncurrent hpet\navailable hpet acpi_pm\nchecked.wall {now}\nchecked.since_boot {up}\n"
    "checked.awake {up}\nlog_was_read 1\nsucceeded_at {now}\nchanged_from tsc\nchange_reason \nchanged_at {now}\n"
    "verdict Measured\ncause warp\nlost_at {now}\nsteps 0\nstepped_at 0\nstep_ns 0\n"
    "suspends 7\nresumed_at {now}\nsuspend_ns 5\n"
)


def test_on_this_machine_it_sees_the_path_that_audit_sees():
    figures = samples(subprocess.run([watch_program()], capture_output=True, text=True, timeout=60).stdout)

    assert figures["clock_read_enters_kernel"] == (time_path() == "syscall")
    assert 1e-9 < figures["clock_read_seconds"] < 1e-3


def test_a_sound_host_is_checked_in_silence(tmp_path):
    host = Watched(tmp_path)

    for _ in range(2):
        figures = host.check()
        assert host.said == ""

    assert figures["clocksource_info"] == {"current": "tsc", "available": "tsc hpet acpi_pm", "hardware": "SYS-1029P"}
    assert (figures["clocksource_fell_back"], figures["watch_success"], figures["clock_steps_total"]) == (0, 1, 0)
    assert figures["watch_last_success_timestamp_seconds"] == pytest.approx(time.time(), abs=60)
    assert not (host.state / "changes").exists()


def test_a_demotion_is_told_once_with_its_time_and_reason_and_outlives_the_ring(tmp_path):
    host = Watched(tmp_path)
    host.check()
    host.shift_last_check(wall=-10, since_boot=-10, awake=-10)
    happened = time.time() - 5
    host.demote(seconds=time.monotonic() - 5)

    figures = host.check()
    assert host.said.splitlines() == [
        f"The kernel has given up on the TSC: {WATCHDOG}",
        "The clocksource changed from tsc to hpet.",
    ]
    assert figures["clocksource_fell_back"] == 1
    assert figures["clocksource_last_change_info"] == {"from": "tsc", "reason": WATCHDOG}
    assert figures["tsc_lost_info"] == {"cause": "watchdog", "reason": WATCHDOG}
    assert figures["clocksource_last_change_timestamp_seconds"] == pytest.approx(happened, abs=1)

    host.log("something else")
    assert host.check()["tsc_lost_timestamp_seconds"] == figures["tsc_lost_timestamp_seconds"]
    assert (host.said, [event["event"] for event in host.events]) == ("", ["tsc_lost", "source"])
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(figures["tsc_lost_timestamp_seconds"]))
    assert finding(audited(host.root), "tsc-unstable")["evidence"] == f'The kernel logged at {when}: "{WATCHDOG}".'


def test_a_log_whose_clock_has_drifted_is_held_to_the_time_since_the_last_check(tmp_path):
    host = Watched(tmp_path)
    before = host.check()["watch_last_success_timestamp_seconds"]
    host.demote(seconds=1)

    assert before - 0.01 <= host.check()["tsc_lost_timestamp_seconds"] <= time.time()


def test_a_reboot_clears_the_fallback_and_audit_still_tells_of_it(tmp_path):
    host = Watched(tmp_path)
    host.demote()
    host.check()
    host.write(BOOT_ID, "second")
    host.log("clocksource: Switched to clocksource tsc", seconds=2)
    host.offer("tsc hpet")
    host.shift_last_check(wall=-1000, since_boot=500)

    figures = host.check()

    assert (figures["clocksource_fell_back"], figures["clock_steps_total"], figures["suspends_total"]) == (0, 0, 0)
    assert "tsc_lost_info" not in figures
    assert figures["clocksource_last_change_info"] == {"from": "hpet", "reason": "boot"}
    assert finding(audited(host.root), "tsc-lost-before")["severity"] == "info"


def test_the_state_that_the_first_release_left_is_carried_on(tmp_path):
    host = Watched(tmp_path, offered="hpet acpi_pm")
    host.state.mkdir()
    (host.state / "state").write_text(FIRST_RELEASES_STATE.format(now=time.time_ns(), up=time.monotonic_ns()))

    figures = host.check()

    assert (figures["suspends_total"] >= 7, figures["tsc_lost_info"]) == (True, {"cause": "warp", "reason": "Measured"})


def test_a_switch_by_hand_has_no_reason_of_the_kernels(tmp_path):
    host = Watched(tmp_path, offered="tsc kvm-clock")
    host.check()
    host.offer("tsc kvm-clock", current="kvm-clock")

    figures = host.check()

    assert (figures["clocksource_fell_back"], figures["clocksource_last_change_info"]) == (
        0,
        {"from": "tsc", "reason": ""},
    )


@pytest.mark.parametrize(
    ("shift", "steps", "suspends"),
    [({"wall": 2}, [-2], []), ({"wall": -0.05}, [], []), ({"wall": -30, "since_boot": -30}, [], [30])],
)
def test_steps_and_suspends_are_told_apart(tmp_path, shift, steps, suspends):
    host = Watched(tmp_path)
    host.check()
    # Past the minutes after a boot, in which time daemons set the clock.
    host.shift_last_check(wall=500, since_boot=500, awake=500)
    host.shift_last_check(**shift)

    figures = host.check()

    assert (figures["clock_steps_total"], figures["suspends_total"]) == (len(steps), len(suspends))
    sizes = [figures[name] for name in ("clock_last_step_seconds", "last_suspend_seconds") if name in figures]
    assert sizes == pytest.approx(steps + suspends, abs=0.05)
    assert host.check()["clock_steps_total"] == len(steps)


def test_setting_the_clock_at_boot_is_no_step(tmp_path):
    host = Watched(tmp_path)
    host.check()
    back = 30 - time.clock_gettime(time.CLOCK_BOOTTIME)
    host.shift_last_check(wall=back - 5, since_boot=back, awake=back)

    assert host.check()["clock_steps_total"] == 0


def test_the_log_is_bounded_and_steps_do_not_push_out_a_demotion(tmp_path):
    host = Watched(tmp_path)
    host.demote()
    host.check()
    for _ in range(25):
        host.shift_last_check(wall=501, since_boot=500, awake=500)
        host.check()

    assert [event["event"] for event in host.events] == ["tsc_lost", *["step"] * 20]
    assert host.figures["clock_steps_total"] == 25


@pytest.mark.parametrize(
    ("line", "recorded", "persisted", "runs"),
    [
        ("", None, None, None),
        ("clocksource=hpet", None, {"name": "hpet", "by": "cmdline"}, 0),
        ("clocksource=hpet", "tsc", {"name": "tsc", "by": "fleetclock"}, 1),
        ("", "auto", None, None),
    ],
)
def test_what_was_persisted(tmp_path, line, recorded, persisted, runs):
    host = Watched(tmp_path, cmdline=line)
    decoy = journal.Record(created=False, original='x\n "name": "pit"' * 100, untouched=[], theirs={"name": ["pit"]})
    host.write(journal.PATH[1:], journal.Journal(name=recorded, files={"/etc/default/grub": decoy}).text())

    figures = host.check()

    assert (figures.get("clocksource_persisted_info"), figures.get("clocksource_runs_persisted")) == (persisted, runs)


WORDS = ["clocksource=tsc", 'clocksource="hpet"', '"clocksource=xen"', "clock=pmtmr", "clocksource=", "--", "quiet"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*WORDS, 'note="a clocksource=pit b"', "xclocksource=pit"]), max_size=5))
def test_it_reads_a_command_line_as_audit_does(tmp_path_factory, words):
    host = Watched(tmp_path_factory.mktemp("host"), cmdline=" ".join(words), next=None)

    assert host.check().get("clocksource_persisted_info", {}).get("name") == cmdline.clocksource(" ".join(words))


def test_promtool_accepts_every_metric_whatever_the_firmware_calls_the_machine(tmp_path):
    host = Watched(tmp_path, cmdline="clocksource=tsc")
    host.write("sys/class/dmi/id/product_name", b'a "b",\tc=\\d \xff\\\r\n')
    sound, first = host.check(), (host.textfiles / "fleetclock.prom").read_text()
    host.shift_last_check(wall=499, since_boot=500, awake=501)
    host.demote()
    host.check()
    (host.root / "dev/kmsg").unlink()
    host.run()

    for metrics in (first, (host.textfiles / "fleetclock.prom").read_text()):
        done = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True, text=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert host.figures["clocksource_info"]["hardware"] == 'a "b", c=/d ?/'
    documented = (ROOT / "docs/watch.md").read_text()
    assert len({*sound, *host.figures}) == 24
    assert [name for name in {*sound, *host.figures} if f"`{name}`" not in documented] == []
    assert all(json.dumps(event) for event in host.events)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="It needs this machine's own musl loader.")
def test_the_musl_build_runs(tmp_path):
    host = Watched(tmp_path)
    host.command[0] = watch_program("x86_64-musl")
    host.demote()

    assert host.check()["tsc_lost_info"]["cause"] == "watchdog"
    assert b"/lib/ld-musl-x86_64.so.1" in host.command[0].read_bytes()
