"""What a run prints from a clone, and what an accepted finding does to its exit status."""

import json

import pytest

from tests.support.fake_hosts import ENVIRONMENT, FakeFleet, said
from tests.support.playbooks import BIN, run_in_clone, run_playbook


@pytest.fixture
def audit(tmp_path):
    fleet = FakeFleet(tmp_path)
    fleet.add("sound", "tsc hpet")
    fleet.add("strayed", "tsc hpet").source = "hpet"

    def run(*arguments, **variables):
        variables["timer_results_dir"] = tmp_path / "results"
        return run_playbook("audit", "-i", fleet.inventory, *arguments, env=ENVIRONMENT, **variables)

    return run


def test_v_brings_back_ansibles_own_output(audit):
    printed = audit("-v").stdout
    assert all(words in printed for words in ("TASK [", "ok: [sound]", "PLAY RECAP", "todo/tune.txt"))


def test_a_playbook_of_the_users_prints_as_ever(tmp_path):
    plays = [{"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.debug": {"msg": "mine"}}]}]
    (tmp_path / "audit.yml").write_text(json.dumps(plays))
    command = [BIN / "ansible-playbook", tmp_path / "audit.yml"]
    assert run_in_clone(command).stdout == run_in_clone(command, env={"ANSIBLE_STDOUT_CALLBACK": "default"}).stdout


def test_an_accepted_finding_fails_no_host_until_its_last_day(audit, tmp_path):
    file = tmp_path / "accepted.yml"
    entries = [
        {"finding": name, "host": "stray*", "reason": "Its licence server wants hpet"}
        for name in ("slow-clocksource", "next-boot-differs")
    ]
    variables = {"timer_results_fail_on": "warning", "timer_results_acknowledgements": file}

    file.write_text(json.dumps(entries))
    accepted = audit(**variables)
    assert accepted.returncode == 0 and "beyond those accepted" in said(accepted), accepted.stdout

    file.write_text(json.dumps([{**entry, "until": "2026-01-31"} for entry in entries]))
    ended = audit(**variables)
    assert ended.returncode == 2 and "accepted only until 2026-01-31" in said(ended), ended.stdout
    assert "fatal: [strayed]" in ended.stdout and "fatal: [sound]" not in ended.stdout
