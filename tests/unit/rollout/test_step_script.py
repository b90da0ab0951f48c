"""The program that takes a step on a host."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from ansible_collections.fleetclock.timers.plugins.module_utils.switching import dispatch
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.step_script import read_printed, step_script

from tests.support.fake_hosts import FakeHost


def request(command, call="1"):
    options = {"command": command, "timeout": 60, "attempts": 1, "what": "It"}
    return {"step": "run", "options": options, "check_mode": False, "call": call}


def run_on(host, asked, pythons, cache):
    script = step_script(asked, pythons, cache)
    done = subprocess.run(host.enter("echo Welcome; sh"), shell=True, input=script, capture_output=True, check=True)
    return read_printed(asked, done.stdout.decode().replace("\n", "\r\n"))


def test_the_first_python_that_the_host_has_takes_the_step_with_its_text_intact(tmp_path):
    host, text = FakeHost.create(tmp_path / "host"), 'é $HOME `id` \\n {x} "\nfleetclock-1\n'
    python = f"{sys.base_prefix}/bin/python3"
    printed = run_on(host, request(f"printf %s '{text}' > /said"), ["python9", python, "python8"], tmp_path)
    assert (json.loads(printed.answer), printed.status, printed.rest) == ({"outcome": {}}, 0, "Welcome")
    assert host.read("said") == text


def test_a_missing_python_is_told_by_its_status(tmp_path):
    printed = run_on(FakeHost.create(tmp_path / "host"), request("true"), ["python9"], tmp_path)
    assert (printed.answer, printed.status) == (None, 127)


def test_a_step_that_is_sent_again_runs_once_even_while_the_first_is_at_work(tmp_path):
    root = FakeHost.create(tmp_path / "host").root
    asked = request(f"echo drained >> {tmp_path}/events; sleep 0.3; exit 3")
    with ThreadPoolExecutor() as pool:
        answers = set(pool.map(dispatch.answer, [asked] * 3, [root] * 3))
    assert answers == {dispatch.answer(asked, root)}
    assert "exit status 3" in answers.pop()
    assert (tmp_path / "events").read_text() == "drained\n"
    dispatch.answer({**asked, "call": "2"}, root)
    assert (tmp_path / "events").read_text() == "drained\n" * 2
