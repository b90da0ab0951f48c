import shlex

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.next_command import NextCommands
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("typed", "hosts", "back"),
    [
        ("playbooks/tune.yml -i h -l db", ["db1", "db2"], "playbooks/revert.yml -i h --limit db1,db2"),
        ("fleetclock.timers.tune --limit=db", ["db1"], "fleetclock.timers.revert --limit db1"),
        ("site.yml -vldb", ["db1"], "site.yml -v -e clocksource_state=absent --limit db1"),
        # As a pattern, this name would select other hosts.
        ("playbooks/tune.yml -l db", ["db*"], "playbooks/revert.yml -l db"),
    ],
)
def test_going_back_reverts_the_hosts_that_were_touched(typed, hosts, back):
    assert NextCommands(shlex.split(typed)).go_back(hosts) == f"ansible-playbook {back}"


@pytest.mark.parametrize(
    "typed",
    [
        "-e ansible_become_password=hunter2",
        "-ve 'clocksource_name=tsc clocksource_health_command=\"check hunter2\"'",
        '--extra-vars=\'{"timer_results_influxdb_token": "hunter2"}\'',
        "--extra timer_results_influxdb_url=http://me:hunter2@db",
        "-e'{hunter2'",
        "--ssh-common-args '-o ProxyCommand=hunter2'",
    ],
)
def test_what_may_be_secret_is_left_out(typed):
    commands = NextCommands(["playbooks/tune.yml", *shlex.split(typed)])
    for line in (commands.go_on(), commands.go_back(["db1"])):
        assert "hunter2" not in line
        assert "AS_BEFORE stands for" in line


@given(st.text(min_size=1).filter(lambda path: not path.startswith("-") and "AS_BEFORE" not in path))
def test_the_shell_reads_the_command_as_it_was_typed(inventory):
    typed = ["playbooks/tune.yml", "-i", inventory, "-e", "clocksource_name=tsc", "-e", "@choice.yml"]
    assert shlex.split(NextCommands(typed).go_on()) == ["ansible-playbook", *typed]
