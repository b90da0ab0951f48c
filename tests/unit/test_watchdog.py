"""Telling a slow host from one that has stopped. The host here is a process on this machine."""

import itertools
import subprocess
import time
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleConnectionFailure
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import connection_loader
from ansible.utils.display import Display
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime import watchdog
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.side_channel import SideChannel, cpu_ticks


def work(seconds, progress):
    with watchdog.limited(lambda _: None, limit=0.2, otherwise="silent", progress=progress):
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


def local_connection():
    context = PlayContext()
    context.connection = "local"
    return connection_loader.get("local", context)


@pytest.mark.parametrize(("error", "warned"), [(AnsibleConnectionFailure("lost"), 0), (EOFError("odd"), 1)])
def test_a_side_connection_that_fails_is_replaced_and_an_odd_error_is_told(monkeypatch, error, warned):
    main, warnings, used = local_connection(), [], []

    def exec_command(connection, _command, sudoable):
        used.append(connection)
        if len(used) == 1:
            raise error
        return 0, b"here", b""

    monkeypatch.setattr(type(main), "exec_command", exec_command)
    monkeypatch.setattr(Display(), "warning", warnings.append)
    channel = SideChannel(main)
    assert [channel.ask("true", 60) for _call in range(3)] == [None, "here", "here"]
    assert main not in used and used[0] is not used[1] and used[1] is used[2]
    assert len(warnings) == warned
    assert channel.stop() and channel.ask("true", 60) is None


def test_the_probe_finds_a_running_module_and_not_itself():
    task = SimpleNamespace(environment=None)
    with SideChannel(local_connection()).progress_of_modules(task) as progress:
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


def test_a_host_that_left_a_bare_command_unanswered_is_not_waited_for_twice(monkeypatch):
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 0.05)
    questions = []

    def unanswered(seconds):
        questions.append(seconds)
        time.sleep(seconds)

    with pytest.raises(FleetclockError, match="silent"):
        work(60, unanswered)
    assert len(questions) == 1
