"""With the real watcher program, on a fake sysfs."""

import fcntl
import os
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import deadman as deadman_module
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import pending
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.deadman import DeadMan
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.sysfs import Choice

from tests.support.fake_hosts import wait_until

ORIGINAL = Choice("tsc", pinned=False)
PAST_THE_DELAY = 1.2


@pytest.fixture
def deadman(host):
    deadman = DeadMan(host.root)
    yield deadman
    if deadman.pending():
        deadman.roll_back(deadman.pending().token)


@pytest.fixture
def without_watcher(monkeypatch):
    monkeypatch.setattr(DeadMan, "_start_watcher", lambda self, token: None)


def test_silence_rolls_back_and_a_late_confirm_persists_nothing(host, deadman):
    token = deadman.switch("hpet", ORIGINAL, delay=0.5)
    assert host.source == "hpet"
    wait_until(lambda: host.source == "tsc")
    with pytest.raises(FleetclockError, match="Too late"), deadman.confirming(token):
        pytest.fail("the body ran")
    assert list((host.root / "run/fleetclock").iterdir()) == []


def test_the_watcher_waits_for_a_confirm_that_has_begun_and_then_stands_down(host, deadman):
    token = deadman.switch("hpet", ORIGINAL, delay=0.5)
    with deadman.confirming(token):
        time.sleep(PAST_THE_DELAY)
    time.sleep(pending.POLL_SECONDS * 1.5)
    assert host.source == "hpet"


def test_a_confirm_that_is_cut_off_rolls_back_without_waiting(host, deadman):
    token = deadman.switch("hpet", ORIGINAL, delay=600)
    with pytest.raises(SystemExit), deadman.confirming(token):
        raise SystemExit
    wait_until(lambda: host.source == "tsc")


def test_the_timer_outlasts_announced_work(host, deadman):
    token = deadman.switch("hpet", ORIGINAL, delay=0.5)
    deadman.renew(token, 60)
    time.sleep(PAST_THE_DELAY)
    assert host.source == "hpet"
    deadman.renew(token)
    wait_until(lambda: host.source == "tsc", 30)


def test_the_timer_outlasts_a_running_benchmark(host, deadman):
    lock = os.open(host.root / "tmp", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    deadman.switch("hpet", ORIGINAL, delay=0.5, busy_lock=str(host.root / "tmp"))
    time.sleep(PAST_THE_DELAY)
    assert host.source == "hpet"
    os.close(lock)
    wait_until(lambda: host.source == "tsc")


def test_nothing_is_switched_if_the_timer_cannot_start(host, deadman, monkeypatch):
    monkeypatch.setattr(deadman_module.sys, "executable", "/no/python")
    with pytest.raises(FleetclockError, match="nothing was switched"):
        deadman.switch("hpet", ORIGINAL, delay=60)
    assert (host.source, deadman.pending()) == ("tsc", None)


@pytest.mark.usefixtures("without_watcher")
class TestWithTheWatcherDead:
    def test_a_late_confirm_still_rolls_back(self, host, deadman):
        token = deadman.switch("hpet", ORIGINAL, delay=0)
        with pytest.raises(FleetclockError, match="Too late"), deadman.confirming(token):
            pytest.fail("the body ran")
        assert host.source == "tsc"

    @pytest.mark.parametrize(("delay", "source"), [(0, "tsc"), (60, "hpet")])
    def test_the_next_run_finishes_only_an_overdue_rollback(self, host, deadman, delay, source):
        deadman.switch("hpet", ORIGINAL, delay=delay)
        deadman.roll_back_overdue()
        assert host.source == source

    def test_a_second_run_can_neither_switch_nor_undo(self, host, deadman):
        deadman.switch("hpet", ORIGINAL, delay=60)
        with pytest.raises(FleetclockError, match="Another run has switched this host to hpet"):
            deadman.switch("acpi_pm", Choice("hpet", pinned=True), delay=60)
        deadman.roll_back("another token")
        assert host.source == "hpet"
