"""With the real timer program, on a fake sysfs."""

import json
import os
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sysfs import Choice
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import deadman as deadman_module
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import pending
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.deadman import DeadMan

from tests.support.fake_hosts import SYSFS, wait_until

ORIGINAL = Choice("tsc", pinned=False)
TOKEN = "token"
PAST_THE_DELAY = 1.2
FIRST_FORMAT = {
    "format": 1,
    "token": "0123456789abcdef",
    "name": "hpet",
    "original": ["tsc", False],
    "offered": ["tsc", "hpet"],
    "delay": 120,
    "deadline": 1,
    "busy_lock": None,
}


@pytest.fixture
def deadman(host):
    deadman = DeadMan(host.root)
    yield deadman
    if deadman.pending():
        deadman.roll_back(deadman.pending().token)


@pytest.fixture
def without_timer(monkeypatch):
    monkeypatch.setattr(DeadMan, "_start_timer", lambda self, token: None)


def switch_with_a_short_delay(host, deadman):
    """The short delay counts only from the next renewal, so that a slow machine cannot run it out early."""
    deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=600)
    file = pending.PendingFile(host.root)
    with file.locked():
        file.write(file.read()._replace(delay=0.5))


def test_silence_rolls_back_and_a_late_confirm_persists_nothing(host, deadman):
    switch_with_a_short_delay(host, deadman)
    assert host.source == "hpet"
    deadman.renew(TOKEN)
    wait_until(lambda: host.source == "tsc")
    with pytest.raises(FleetclockError, match="Too late"), deadman.confirming(TOKEN):
        pytest.fail("the body ran")
    assert list((host.root / "run/fleetclock").iterdir()) == []


def test_the_timer_waits_for_a_confirm_that_has_begun_and_then_stands_down(host, deadman):
    switch_with_a_short_delay(host, deadman)
    with deadman.confirming(TOKEN):
        time.sleep(PAST_THE_DELAY)
    time.sleep(pending.POLL_SECONDS * 1.5)
    assert host.source == "hpet"


def test_a_confirm_that_is_cut_off_rolls_back_without_waiting(host, deadman):
    deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=600)
    with pytest.raises(SystemExit), deadman.confirming(TOKEN):
        raise SystemExit
    wait_until(lambda: host.source == "tsc")


def test_the_timer_outlasts_announced_work(host, deadman):
    switch_with_a_short_delay(host, deadman)
    deadman.renew(TOKEN, 60)
    time.sleep(PAST_THE_DELAY)
    assert host.source == "hpet"
    deadman.renew(TOKEN)
    wait_until(lambda: host.source == "tsc", 30)


def add_to_pulse(host, sign):
    with pending.pulse_path(host.root, TOKEN).open("a") as pulse:
        pulse.write(sign)


def test_the_end_of_the_pulse_rolls_back_without_waiting(host, deadman):
    deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=600, login_uid=os.getuid())
    add_to_pulse(host, pending.END)
    wait_until(lambda: host.source == "tsc")


def test_a_rollback_whose_write_fails_is_tried_again(host, deadman):
    deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=600)
    current = host.root / SYSFS / "current_clocksource"
    current.unlink()
    current.mkdir()
    with pytest.raises(FleetclockError, match=r"COULD NOT RESTORE tsc.*keeps trying"):
        deadman.roll_back(TOKEN)
    time.sleep(PAST_THE_DELAY)
    assert deadman.pending().original == ORIGINAL
    current.rmdir()
    wait_until(lambda: host.source == "tsc" and deadman.pending() is None)


def test_nothing_is_switched_if_the_timer_cannot_start(host, deadman, monkeypatch):
    monkeypatch.setattr(deadman_module.sys, "executable", "/no/python")
    with pytest.raises(FleetclockError, match="nothing was switched"):
        deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=60)
    assert (host.source, deadman.pending()) == ("tsc", None)


@pytest.mark.usefixtures("without_timer")
class TestWithTheTimerDead:
    def test_a_late_confirm_still_rolls_back(self, host, deadman):
        deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=0)
        with pytest.raises(FleetclockError, match="Too late"), deadman.confirming(TOKEN):
            pytest.fail("the body ran")
        assert host.source == "tsc"

    @pytest.mark.parametrize(("delay", "source"), [(0, "tsc"), (60, "hpet")])
    def test_the_next_run_finishes_only_an_overdue_rollback(self, host, deadman, delay, source):
        deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=delay)
        deadman.roll_back_overdue()
        assert host.source == source

    def test_a_second_run_can_neither_switch_nor_undo(self, host, deadman):
        deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=60)
        with pytest.raises(FleetclockError, match="Another run has switched this host to hpet"):
            deadman.switch("acpi_pm", Choice("hpet", pinned=True), token="other", delay=60)
        deadman.roll_back("another token")
        assert host.source == "hpet"

    def test_each_beat_restarts_the_delay_and_silence_ends_it(self, host, deadman, monkeypatch):
        file, now = pending.PendingFile(host.root), [0]
        monkeypatch.setattr(pending.time, "monotonic", lambda: now[0])
        deadman.switch("hpet", ORIGINAL, token=TOKEN, delay=120, login_uid=os.getuid())
        for now[0] in range(100, 1000, 100):
            add_to_pulse(host, pending.BEAT)
            assert pending.keep_waiting(file, TOKEN, stopping=False)
        now[0] += 119
        assert pending.keep_waiting(file, TOKEN, stopping=False)
        now[0] += 2
        assert not pending.keep_waiting(file, TOKEN, stopping=False)
        assert host.source == "tsc"

    def test_a_switch_that_the_first_release_left_is_rolled_back(self, host, deadman):
        host.source = "hpet"
        host.write("run/fleetclock/pending.json", json.dumps(FIRST_FORMAT))
        deadman.roll_back_overdue()
        assert (host.source, deadman.pending()) == ("tsc", None)
