"""Telling a slow host from one that has stopped. The host here is a process on this machine."""

import itertools
import subprocess
import time
from types import SimpleNamespace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime import watchdog
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.side_channel import (
    cpu_ticks,
    progress_of_modules,
)


def work(seconds, progress):
    with watchdog.watched(lambda _: None, limit=0.2, otherwise="silent", progress=progress):
        time.sleep(seconds)
    return "done"


def steadily():
    count = itertools.count()
    return lambda _seconds: next(count)


@pytest.fixture(autouse=True)
def _spare_other_tests_servers(monkeypatch):
    monkeypatch.setattr(watchdog, "end_children", lambda _: None)


def test_work_that_makes_progress_outlasts_its_limit():
    assert work(1, steadily()) == "done"


@pytest.mark.parametrize("progress", [None, lambda _: 7, lambda _: None], ids=["unknown", "stalled", "no answer"])
def test_work_that_shows_none_ends(progress):
    with pytest.raises(FleetclockError, match="silent"):
        work(60, progress)


def test_progress_does_not_buy_time_for_ever(monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_GRACE_SECONDS", 0.5)
    with pytest.raises(FleetclockError, match="still at work after"):
        work(60, steadily())


def test_the_time_of_a_module_and_its_children_is_counted_whatever_they_are_called():
    def stat(pid, name, parent, ticks):
        return f"{pid} ({name}) R {parent} 1 1 0 -1 0 0 0 0 0 {ticks} 1 0 0 20 0"

    processes = [
        stat(10, "sh", 1, 2),
        stat(11, "a) R 9 (b", 10, 30),
        stat(12, "java", 11, 400),
        stat(13, "db", 1, 9999),
    ]
    assert cpu_ticks("\n".join(["Welcome!", "/proc/10/cmdline", *processes])) == 3 + 31 + 401
    assert cpu_ticks("\n".join(processes)) is None


def test_the_probe_finds_a_running_module_and_not_itself():
    def exec_command(command, sudoable):
        return 0, subprocess.run(command, shell=True, capture_output=True).stdout, b""

    task = SimpleNamespace(environment=None)
    with progress_of_modules(task, SimpleNamespace(exec_command=exec_command)) as progress:
        assert progress(60) is None
        ((name, value),) = task.environment[-1].items()
        with subprocess.Popen(
            ["sh", "-c", f"{name}={value}; echo; while :; do :; done"], stdout=subprocess.PIPE
        ) as busy:
            try:
                busy.stdout.readline()
                first = progress(60)
                assert any(progress(60) > first for _attempt in range(200))
            finally:
                busy.kill()
    assert task.environment is None
