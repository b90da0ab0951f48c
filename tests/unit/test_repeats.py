"""A step that a connection sends again while its first copy is still running."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import Root
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling import profiler
from ansible_collections.fleetclock.timers.plugins.module_utils.system import repeats
from ansible_collections.fleetclock.timers.plugins.module_utils.watch import install
from ansible_collections.fleetclock.timers.plugins.module_utils.watch.plan import plan_install, plan_removal
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.work_dir import WorkDir
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.workbench import Workbench
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime import resending
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine

from tests.support import boot_roots
from tests.support.fake_hosts import FakeHost, wait_until
from tests.support.own_shell import to_own_shell
from tests.support.playbooks import ROOT
from tests.support.workbench import work_dir


@pytest.mark.parametrize("hangs_up", [False, True], ids=["as ssh", "as aws_ssm"])
def test_a_benchmark_waits_for_its_first_copy_however_short_the_wait_for_others(tmp_path, hangs_up):
    log, script_file = tmp_path / "log", tmp_path / "script"

    def send_twice(script, seconds):
        if str(log).encode() not in script:
            return to_own_shell(script, seconds)
        script_file.write_bytes(script)
        with subprocess.Popen(["/bin/sh", script_file], stdout=subprocess.DEVNULL, start_new_session=True) as first:
            wait_until(log.exists)
            if hangs_up:
                os.killpg(first.pid, signal.SIGHUP)
            return to_own_shell(script, seconds)

    work_dir(tmp_path / "work")
    bench = Workbench(WorkDir(str(tmp_path / "work"), ShellMachine(send_twice), lock_seconds=0))
    program = f"echo begins >>{log}; sleep 1; echo ends >>{log}; echo figures >out"
    assert bench.run(["sh", "-c", program], seconds=60, leaves="out") == "figures\n"
    assert log.read_text().split() == ["begins", "ends"] * 2
    assert list(bench.work_dir.programs.iterdir()) == []


FIRST_PROFILE = """
import sys
sys.path.insert(0, ".collections")
from ansible_collections.fleetclock.timers.plugins.module_utils.system.repeats import one_copy_at_a_time
with one_copy_at_a_time(0):
    try:
        print("recording", flush=True)
        sys.stdin.read()
    finally:
        print("tidied", flush=True)
"""


@contextmanager
def first_profile(monkeypatch):
    monkeypatch.setenv(repeats.CALL_VARIABLE, os.urandom(8).hex())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", FIRST_PROFILE], cwd=ROOT, text=True, **pipes) as first:
        assert first.stdout.readline() == "recording\n"
        yield first


def test_a_profile_never_records_beside_its_first_copy(monkeypatch):
    monkeypatch.setattr(profiler, "_profile", lambda _options: {"skipped": []})
    monkeypatch.setattr(profiler, "longest_seconds", lambda _options: 0.2)
    with first_profile(monkeypatch):
        assert "sent this step twice" in profiler.profile_host({})["errors"][0]
    assert "errors" not in profiler.profile_host({})


def test_a_profile_whose_session_is_closed_tidies_up_and_makes_way(monkeypatch):
    with first_profile(monkeypatch) as first:
        first.send_signal(signal.SIGHUP)
        with repeats.one_copy_at_a_time(60):
            assert first.stdout.readline() == "tidied\n"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_copies_of_the_watchs_install_and_removal_that_planned_together_end_as_one_would(tmp_path):
    boot_roots.build(tmp_path, boot_roots.debian(""))
    for plan in (lambda root: plan_install(root, b"program", "/var/textfiles"), plan_removal):
        first, second = (plan(Root.image(tmp_path)) for _copy in range(2))
        install.apply(Root.image(tmp_path), first)
        once = contents(tmp_path)
        install.apply(Root.image(tmp_path), second)
        assert first.changed and contents(tmp_path) == once


def test_the_later_of_two_image_edits_that_planned_together_writes_nothing(tmp_path):
    boot_roots.build(tmp_path, boot_roots.debian(""))
    first, second = (editor.plan_persist(Root.image(tmp_path), "tsc", "cmdline") for _copy in range(2))
    editor.apply(Root.image(tmp_path), first)
    once = contents(tmp_path)
    with pytest.raises(FleetclockError, match="Nothing was written"):
        editor.apply(Root.image(tmp_path), second)
    assert contents(tmp_path) == once


@pytest.fixture
def host(tmp_path):
    made = FakeHost.create(tmp_path)
    (made.root / "run").mkdir(exist_ok=True)
    return made


def shutdown_of(host):
    """Gives a function that sends one and the same command, and returns its status."""
    action = SimpleNamespace(get_shutdown_command=lambda *_facts: "/usr/sbin/shutdown")
    resending.shut_down_once(action, host.read(resending.BOOT_ID[1:]).strip())
    command = host.enter(f'{action.get_shutdown_command({}, {})} -r 0 "Two words"')
    return lambda: subprocess.run(command, shell=True, check=False).returncode


def test_a_shutdown_that_lands_while_the_host_goes_down_does_nothing(host):
    send = shutdown_of(host)
    assert (send(), send(), host.events) == (0, 0, ["reboot"])


def test_a_shutdown_that_fails_does_so_each_time(host):
    host.write("usr/sbin/shutdown", '#!/bin/sh\n[ "$3" = "Two words" ] && exit 3')
    send = shutdown_of(host)
    assert (send(), send()) == (3, 3)


def test_no_host_is_rebooted_without_its_boots_id():
    with pytest.raises(FleetclockError, match="not rebooted"):
        resending.shut_down_once(SimpleNamespace(), "cat: No such file or directory")
