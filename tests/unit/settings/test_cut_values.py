"""A value that lost its words for lack of quotes is refused, and its words are not repeated."""

import shlex

import pytest
from ansible.parsing.splitter import parse_kv
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.slips import cut_extra_vars
from hypothesis import given, settings
from hypothesis import strategies as st

HEALTH = "clocksource_health_command"


def refusals(typed):
    return list(cut_extra_vars(shlex.split(typed)[1::2]))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (f'-e {HEALTH}="sh /hunter2.sh"', HEALTH),
        (f'-e {HEALTH}="check --token=hunter2"', HEALTH),
        (f'-e {HEALTH}="curl http://localhost/?key=hunter2"', HEALTH),
        (f'-e {HEALTH}="check hunter2=yes"', HEALTH),
        (f'-e {HEALTH}="TOKEN=hunter2 check"', HEALTH),
        (f"-e 'clocksource_name=tsc {HEALTH}=sh hunter2 clocksource_reboot=true'", HEALTH),
        ("-e 'clocksource_compare=tsc, hunter2'", "clocksource_compare"),
        ("-e 'password=a hunter2=b c'", "NAME"),
        ("-e hunter2.yml", "NAME"),
        ("-e 'clocksource_name: hunter2'", "NAME"),
    ],
)
def test_left_over_words_are_refused_and_not_shown(typed, name):
    [said] = refusals(f"-e a=b {typed}")
    assert said.startswith("-e number 2 ") and f"""-e '{name}="several words"'""" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "typed",
    [
        f"""-e '{HEALTH}="sh /health.sh" rack=r1'""",
        f"""-e "{HEALTH}='check --mode=strict'" """,
        f"-e '{HEALTH}=/health.sh clocksource_name=tsc  ansible_user=me '",
        f"-e '{HEALTH}= rack=r1'",
        f"-e {HEALTH}=/health.sh -e rack=r1",
        f"""-e '{{"{HEALTH}": "sh /health.sh"}}'""",
        "-e 'timer_results_dir={{ playbook_dir }}/out'",
        "-e 'a=1\nb=2'",
        "-e '@my vars.yml'",
        "-e ''",
    ],
)
def test_whole_values_pass(typed):
    assert refusals(typed) == []


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab-/=?.", min_size=1, max_size=5), min_size=1, max_size=4))
def test_a_command_is_refused_just_when_ansible_would_cut_it(words):
    command = " ".join(["run", *words][len(words) % 2 :])
    for text in (f"{HEALTH}={command}", f'{HEALTH}="{command}"'):
        assert bool(list(cut_extra_vars([text]))) == (parse_kv(text)[HEALTH] != command)
