"""What the ssh plugin's options do to scripts and to the side channel, against a real sshd."""

import json

import pytest

from tests.support.playbooks import BIN, run_in_clone, run_playbook
from tests.support.runs import host_files
from tests.support.sshd import Sshd

ASKING = """
from typing import NamedTuple
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.host_action import HostAction

class Arguments(NamedTuple):
    pass

class ActionModule(HostAction[Arguments]):
    def act(self, arguments):
        command = "echo $SSH_CONNECTION"
        return {"side": self.ask_meanwhile(command, 60), "main": self.last_line_of(command)}
"""


@pytest.fixture
def server(tmp_path):
    with Sshd(tmp_path / "sshd") as running:
        yield running


def test_a_forced_terminal_does_not_damage_a_program_on_its_way(server, tmp_path):
    inventory = server.inventory({"db1": {"ansible_ssh_extra_args": "-tt"}})
    settings = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_max_workers": 1}
    finished = run_playbook(
        "benchmark", "-i", inventory, timeout=200, timer_results_dir=tmp_path, timer_results_run_id="run", **settings
    )
    assert finished.returncode == 0, finished.stdout
    assert host_files(tmp_path / "run")["db1"]["measurements"]


def test_the_side_channel_logs_in_as_the_task_does_and_shares_its_master(server, tmp_path):
    (tmp_path / "action_plugins").mkdir()
    (tmp_path / "action_plugins/asking.py").write_text(ASKING)
    tasks = [{"asking": {}, "register": "seen"}, {"assert": {"that": "(seen.side | trim) == seen.main != ''"}}]
    (tmp_path / "site.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    finished = run_in_clone([BIN / "ansible-playbook", "-i", server.inventory(1), tmp_path / "site.yml"])
    assert finished.returncode == 0, finished.stdout
