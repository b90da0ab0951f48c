"""Every kind of printed command, pasted into a shell with a flag added, selects its own hosts and no others."""

import json
import re
import shlex
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.commands import Invocation
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.todo_lists import list_path, write_lists

from tests.support.playbooks import ROOT, environment

# As patterns, the listed names would select the others too.
LISTED, OTHERS = ["db*", "odd name"], ["db1", "odd", "web1"]
SITE = """
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.debug: {msg: "clock {{ clocksource_state | default('present') }} {{ clocksource_write_off }}"}
      vars: {clocksource_write_off: []}
      tags: clock
    - ansible.builtin.debug: {msg: upgrade everything}
"""
AUDIT = """
- hosts: odd
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: fleetclock.timers.clocksource, tasks_from: audit}
      vars: {clocksource_failure_domain: rack}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    hosts = dict.fromkeys([*LISTED, *OTHERS])
    variables = {"ansible_connection": "local", "clocksource_batch_max": 3}
    (tmp_path / "my hosts.yml").write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))
    (tmp_path / "site.yml").write_text(SITE)
    monkeypatch.chdir(tmp_path)


def paste(line):
    return subprocess.run(
        ["sh", "-c", line],
        env=environment(ANSIBLE_COLLECTIONS_PATH=ROOT / ".collections"),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )


def selection(printed):
    """The playbook and the hosts. Were the added flag lost, there would be no such list."""
    done = paste(f"{printed.line} --list-hosts")
    assert done.returncode == 0, done.stdout
    playbook = re.search(r"^playbook: (?:.*/)?(.*)\.yml", done.stdout, re.MULTILINE)[1]
    return playbook, sorted(re.findall(r"^ {6}(\S.*)", done.stdout.partition("hosts (")[2], re.MULTILINE))


def typed(line):
    return Invocation.typed(["-i", "my hosts.yml", *shlex.split(line)])


def listed(folder):
    write_lists(RunFolder(folder), {"changed": LISTED})
    return list_path(RunFolder(folder), "changed")


@pytest.mark.parametrize(
    ("place", "command", "kind", "playbook"),
    [
        ("plain", "fleetclock.timers.audit -l all -e a=1", Invocation.tune, "tune"),
        ("it's 10:00 [a]", f"{ROOT}/playbooks/tune.yml -vClall", Invocation.revert, "revert"),
        ("a, b", "fleetclock.timers.tune --lim=all -e clocksource_name=tsc", Invocation.again, "tune"),
    ],
)
def test_a_command_with_a_list_selects_those_hosts(place, command, kind, playbook, tmp_path):
    assert selection(kind(typed(command), listed(tmp_path / place))) == (playbook, LISTED)


def test_a_command_without_a_list_keeps_the_limit():
    invocation = typed("fleetclock.timers.tune -l web1,db1 -D")
    assert selection(invocation.again()) == ("tune", ["db1", "web1"])
    assert selection(invocation.on_results("publish", {"timer_results_dir": "a b"})) == ("publish", ["db1", "web1"])


def test_a_list_that_came_by_redirection_is_given_again(tmp_path):
    with listed(tmp_path / "a,b").open() as stream:
        invocation = typed(f"site.yml --limit @/dev/fd/{stream.fileno()}")
    assert selection(invocation.again()) == ("site", LISTED)


def test_the_users_playbook_runs_with_its_tags_and_the_added_variables(tmp_path):
    invocation = typed("site.yml --ta clock -e clocksource_state=present -e clocksource_write_off=old")
    back = paste(invocation.revert(listed(tmp_path)).line).stdout
    assert back.count("clock absent []") == len(LISTED) and "present" not in back and "upgrade" not in back
    again = paste(invocation.again(variables={"clocksource_write_off": ["a b", "{{ 1 + 1 }}"]}).line).stdout
    assert again.count("clock present ['a b', '{{ 1 + 1 }}']") == len(LISTED + OTHERS)


def test_a_command_that_lacks_a_secret_runs_nothing(tmp_path):
    printed = typed("site.yml --scp-extra-args '-o ProxyCommand=hunter2'").revert(listed(tmp_path))
    done = paste(printed.line)
    assert done.returncode != 0 and "AS_BEFORE" in done.stdout and "PLAY" not in done.stdout


def test_tune_does_not_run_without_the_settings_of_the_playbook_that_audited(tmp_path):
    (tmp_path / "plays/host_vars").mkdir(parents=True)
    (tmp_path / "plays/audit.yml").write_text(AUDIT)
    (tmp_path / "plays/host_vars/db1.yml").write_text("# clocksource_force: true\nclocksource_name: hpet\n")
    audited = paste("ansible-playbook -i 'my hosts.yml' plays/audit.yml -e timer_results_run_id=one")
    assert audited.returncode == 0, audited.stdout
    printed = Invocation.of_run(RunFolder(tmp_path / "results/one")).tune(listed(tmp_path))
    assert "cannot see clocksource_name, clocksource_failure_domain, set in or beside plays/audit.yml" in printed.note
    done = paste(f"{printed.line} --list-hosts")
    assert done.returncode != 0 and "AS_IN_PLAYBOOK" in done.stdout
