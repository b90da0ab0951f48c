"""A question that could not be asked never reads as a file that is not there."""

import os
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import runner, work_dir
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.request import BenchRequest, BenchStep
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.module_failure import shell_failure
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell import audit as by_shell
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.protocol import NoShell
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.tools import ToolMissing

from tests.support import boot_roots
from tests.support.own_shell import to_own_shell


class Logins:
    """Works so many times, and then hangs or is refused."""

    def __init__(self, working, hangs):
        self.working, self.hangs, self.tried = working, hangs, 0

    def __call__(self, script, seconds):
        self.tried += 1
        if self.tried <= self.working:
            return to_own_shell(script, seconds)
        if self.hangs:
            raise FleetclockError("No answer.")
        return "", "No answer."


@pytest.mark.parametrize("hangs", [True, False])
def test_an_audit_fails_at_whichever_round_trip_is_lost_and_tries_no_other(tmp_path, monkeypatch, hangs):
    # Nothing fetches these ahead, so each costs round trips of its own.
    files = {"etc/default/grub": ". /opt/one\n. /opt/two\n", "opt/one": "A=1\n", "opt/two": "B=2\n"}
    boot_roots.build_running(tmp_path, {**boot_roots.debian(), **files})
    gather = by_shell.gather
    monkeypatch.setattr(by_shell, "ShellMachine", lambda send: ShellMachine(send, str(tmp_path)))
    monkeypatch.setattr(by_shell, "gather", lambda _root, *others: gather(tmp_path, *others))
    sound = Logins(99, hangs)
    by_shell.audit(sound, {}, lambda _build: None)
    assert sound.tried > 2

    for working in range(sound.tried):
        logins = Logins(working, hangs)
        with pytest.raises(FleetclockError, match="No answer"):
            by_shell.audit(logins, {}, lambda _build: None)
        assert logins.tried == working + 1


def test_a_benchmark_does_not_skip_what_it_could_not_ask_about(tmp_path, monkeypatch):
    def plan(_request, machine):
        try:
            machine.run(["true"], seconds=5)
        except FleetclockError:
            raise ToolMissing("not installed") from None
        return [BenchStep("step", [], lambda _bench: {})]

    monkeypatch.setattr(runner, "PLANNERS", [("c", "first", plan), ("c", "second", plan)])
    request = BenchRequest({"languages": ["c"], "work_dir": str(tmp_path), "lock_seconds": 0})
    logins = Logins(1, hangs=True)

    outcome = runner.measure_host(request, logins)

    assert (outcome["errors"], outcome["skipped"], logins.tried) == (["No answer."], [], 2)


def after_login_script(command, environment=None):
    def send(script, _seconds):
        shell = ["sh", "-c", f"{command}; exec dash"]
        done = subprocess.run(shell, input=script, capture_output=True, timeout=60, env=environment)
        return done.stdout.decode(), done.stderr.decode()

    return ShellMachine(send)


def test_a_login_script_may_read_a_line():
    assert after_login_script("read answer").identity().kernel == os.uname().release


@pytest.mark.parametrize("taken", [*range(10, 9000, 700), 20000, 99999])
def test_one_that_reads_more_is_named_and_no_encoded_data_is_shown(taken):
    machine = after_login_script(f"head -c {taken} >/dev/null")
    machine.fetch_ahead(f"content /etc/passwd 999; : {'QUJD' * 9000}")

    with pytest.raises(FleetclockError) as failure:
        machine.identity()

    message = shell_failure(str(failure.value)) if failure.type is NoShell else str(failure.value)
    assert "standard input" in message
    assert max(map(len, message.split())) < 40


@pytest.mark.parametrize("home", [{}, {"HOME": ""}, {"HOME": "relative"}, {"HOME": "/dev/null"}])
def test_without_a_home_the_programs_go_to_another_folder(monkeypatch, home):
    monkeypatch.setattr(work_dir.WorkDir, "prepare", lambda _self: None)
    machine = after_login_script(":", {"PATH": os.environ["PATH"], **home})

    assert str(work_dir.prepared(work_dir.DEFAULT, machine, 0).path).startswith("/var/")


def test_a_named_folder_in_a_home_that_is_not_there_says_so():
    with pytest.raises(FleetclockError, match="HOME is unset"):
        work_dir.prepared("~/mine", after_login_script(":", {"PATH": os.environ["PATH"]}), 0)
