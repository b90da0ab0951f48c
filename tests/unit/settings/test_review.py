"""Which names, values and disagreements stop a run, and which earn a warning."""

import re

import pytest
from ansible.errors import AnsibleUndefinedVariable
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.settings import Purpose, names_of_whole_run
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.limits import LIMITS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.review import review
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.slips import meant_by
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.specs import role_of, roles, specs_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.values import HostVariables
from hypothesis import given
from hypothesis import strategies as st

from tests.support.playbooks import ROOT

NAMES = [name for role in roles() for name in specs_of(role)]
ROLE_FILES = sorted(ROOT.glob("roles/*/tasks/*.yml"))


def remarks(*hosts, role=None, template=lambda value: value, **purpose):
    variables = [HostVariables(f"h{number}", own, template) for number, own in enumerate(hosts, 1)]
    whole_run = names_of_whole_run(Purpose(**purpose))
    return review(variables, role, changes_hosts=Purpose(**purpose).changes_hosts, whole_run=whole_run)


@pytest.mark.parametrize(
    ("typed", "real"),
    [
        ("clocksource_healthcommand", "clocksource_health_command"),
        ("clocksource_failure_domian", "clocksource_failure_domain"),
        ("clocksource_batchmax", "clocksource_batch_max"),
        ("clock_source_batch_max", "clocksource_batch_max"),
        ("clocksorce_hold_seconds", "clocksource_hold_seconds"),
        ("CLOCKSOURCE_BATCH_MAX", "clocksource_batch_max"),
        ("clocksource_max_batch", "clocksource_batch_max"),
        ("clocksource_batch_size", "clocksource_batch_max"),
        ("clocksource_hold", "clocksource_hold_seconds"),
        ("clocksource_health_check", "clocksource_health_command"),
        ("clocksource_undrain_cmd", "clocksource_undrain_command"),
        ("clocksource_rot", "clocksource_root"),
        ("timer_bench_workers", "timer_bench_max_workers"),
        ("timer_result_dir", "timer_results_dir"),
    ],
)
def test_a_near_name_stops_only_a_run_that_changes_hosts(typed, real):
    for changes_hosts in (True, False):
        ((stops, text),) = remarks({}, {typed: 1}, {typed: 1}, changes_hosts=changes_hosts)
        assert stops == changes_hosts
        assert re.match(rf"{typed}, which is set for h2, .* Write {real},", text)


@pytest.mark.parametrize("stem", ["owner", "ticket", "notes", "status", "by_type", "health_url", "team", "current"])
def test_a_users_own_variable_gets_one_warning(stem):
    own = {f"clocksource_{stem}": 1}
    ((stops, text),) = remarks(own, own, changes_hosts=True)
    assert not stops
    assert text.startswith(f"clocksource_{stem},")


def test_a_variable_that_a_setting_is_made_from_is_no_slip():
    part = {"clocksource_health_command_db": "true"}
    using = {**part, "clocksource_health_command": "{{ clocksource_health_command_db }}"}
    assert [stops for stops, _text in remarks(part, using, changes_hosts=True)] == [False]


def test_foreign_names_and_the_roles_own_get_no_remark():
    text = "\n".join(path.read_text() for path in ROLE_FILES)
    own = re.findall(r"(?:register|loop_var): (\w+)", text)
    assert own
    foreign = ["ansible_host", "clock_name", "timer_name", "source_root", "results_dir", "clocksource", 7]
    assert remarks(dict.fromkeys([*own, *foreign], 1), changes_hosts=True) == []


@given(st.sampled_from(NAMES), st.integers(0, 60), st.sampled_from(["drop", "double", "swap"]))
def test_any_one_slip_is_noticed(real, at, slip):
    at %= len(real) - 1
    middle = {"drop": real[at + 1], "double": real[at] + real[at : at + 2], "swap": real[at + 1] + real[at]}[slip]
    assert meant_by(real[:at] + middle + real[at + 2 :]) is not None


@given(st.sampled_from(["", *roles()]), st.text(max_size=12))
def test_any_name_gives_a_real_one_or_none(prefix, rest):
    assert meant_by(prefix + rest) in (None, *NAMES)


def test_hosts_that_share_a_mistake_share_a_line():
    ((stops, text),) = remarks({}, *[{"timer_bench_sample": "10%"}] * 7, role="timer_bench")
    assert stops
    assert text.startswith("timer_bench_sample is '10%' for h2, h3, h4, h5, h6 and 2 more. It must be a whole number")


def test_an_empty_value_is_not_taken_for_the_default():
    empty = dict.fromkeys(["clocksource_batch_max", "clocksource_drain_command", "timer_monitoring_retention_days"])
    ((stops, text),) = remarks(empty)
    assert stops
    assert text.startswith("clocksource_batch_max is empty for h1.")


def test_options_are_checked_together():
    ((stops, text),) = remarks({"timer_profile_pid": 1, "timer_profile_unit": "db"}, role="timer_profile")
    assert stops
    assert text.endswith("only one can be. Correct it for h1.")


def test_what_a_playbook_does_not_use_does_not_stop_it():
    def undefined(_value):
        raise AnsibleUndefinedVariable("'port' is undefined")

    own = {"clocksource_health_command": "check {{ port }}", "timer_profile_seconds": "long"}
    assert remarks(own, role="clocksource", template=undefined) == []


def test_a_lookup_for_the_whole_run_is_made_once():
    answers = iter(["first", "second"])
    shared = {"timer_results_run_id": "{{ lookup('pipe', 'date') }}"}
    assert remarks(shared, shared, template=lambda _value: next(answers)) == []
    assert list(answers) == ["second"]


@pytest.mark.parametrize(
    ("name", "first", "second", "purpose"),
    [
        ("timer_results_dir", "a", "b", {}),
        ("timer_results_labels", {}, {"team": "db"}, {}),
        ("timer_results_influxdb_validate_certs", True, False, {}),
        ("timer_results_strict", True, False, {"judges": True}),
        ("timer_results_baseline_run", "", "golden", {"judges": True}),
        ("timer_bench_profile", "smoke", "full", {"measures": True}),
        ("clocksource_ledger_dir", "a", "b", {"changes_hosts": True}),
    ],
)
def test_a_setting_of_the_run_that_differs_is_refused_where_it_is_used(name, first, second, purpose):
    (remark,) = remarks({name: first}, {name: second}, **purpose)
    assert remark.stops
    assert remark.text.startswith(f"{name} is {first!r} for h1; {second!r} for h2.")
    assert "--limit" in remark.text
    assert not purpose or remarks({name: first}, {name: second}) == []


def test_hosts_agree_by_meaning_and_secrets_stay_unquoted():
    ((_stops, text),) = remarks(
        {"timer_results_strict": "yes", "timer_results_influxdb_token": "hunter2"},
        {"timer_results_strict": True, "timer_results_influxdb_token": "hunter3"},
        judges=True,
    )
    assert text.startswith("timer_results_influxdb_token is one value for h1; another value for h2.")


def test_every_number_has_limits():
    numbers = {name for name in NAMES if specs_of(role_of(name))[name]["type"] in ("int", "float")}
    assert {role_of(name) for name in numbers - set(LIMITS)} == {"timer_profile"}


def test_no_role_converts_with_a_filter_that_never_refuses():
    files = [path for path in ROOT.glob("roles/*/*/*") if path.is_file()]
    assert [path for path in files if re.search(r"\|\s*(int|float|bool)\b", path.read_text())] == []
