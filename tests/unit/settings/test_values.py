"""A value is converted or refused, and never replaced by a default."""

import pytest
from ansible.errors import AnsibleUndefinedVariable
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.specs import role_of, roles, specs_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.values import setting_of, settings_of
from hypothesis import given
from hypothesis import strategies as st

SPECS = {name: spec for role in roles() for name, spec in specs_of(role).items()}
TYPES = {"str": str, "path": str, "int": int, "float": float, "bool": bool, "list": list, "dict": dict, "raw": object}
PLAIN = st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.text("0123456789.e-%,={}[]", max_size=6)


def read(name, value):
    role = role_of(name)
    return settings_of(role, "db1", {name: value}.get)[name.removeprefix(f"{role}_")]


@pytest.mark.parametrize("role", roles())
def test_unset_options_have_their_defaults(role):
    found = settings_of(role, "db1", {}.get)
    assert [f"{role}_{name}" for name in found] == list(specs_of(role))
    for name, spec in specs_of(role).items():
        assert spec.get("type") == "path" or found[name.removeprefix(f"{role}_")] == spec.get("default")


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("clocksource_batch_max", " 3", 3),
        ("clocksource_batch_max", 3.0, 3),
        ("clocksource_reboot", "y", True),
        ("clocksource_reboot", "False", False),
        ("clocksource_persist", True, "cmdline"),
        ("clocksource_persist", "No", "none"),
        ("clocksource_persist", "unit", "unit"),
        ("clocksource_compare", "tsc, hpet,", ["tsc", "hpet"]),
        ("clocksource_compare", [" tsc", ""], ["tsc"]),
        ("clocksource_health_command", True, "true"),
        ("timer_bench_languages", "[c,java]", ["c", "java"]),
        ("timer_bench_jvm_flags", "-Xlog:gc,safepoint -Xint", ["-Xlog:gc,safepoint", "-Xint"]),
        ("timer_results_labels", "team=db", {"team": "db"}),
        ("timer_results_max_unreachable_percent", "2.5", 2.5),
    ],
)
def test_what_has_one_meaning_is_converted(name, typed, meant):
    assert read(name, typed) == meant


@pytest.mark.parametrize(
    ("name", "typed", "wanted"),
    [
        *(("timer_bench_sample", typed, "a whole number") for typed in ("10%", "three", "", 0.1, False, "inf", [3])),
        ("timer_bench_sample", -1, "0 or more"),
        ("timer_monitoring_retention_days", True, "a whole number"),
        ("timer_results_max_unreachable_percent", "nan", "a number"),
        ("timer_results_fail_on", "error", "one of never, info"),
        ("clocksource_batch_max", -1, "from 0 to 10000"),
        ("clocksource_hold_seconds", "5m", "a whole number"),
        ("clocksource_reboot", "ture", "true or false"),
        ("clocksource_persist", "grub", "cmdline, unit or none"),
        ("clocksource_failure_domain", ["rack"], "one piece of text"),
        ("clocksource_compare", [["tsc"]], "a list in which"),
    ],
)
def test_a_refusal_names_the_host_the_variable_the_value_and_the_fix(name, typed, wanted):
    with pytest.raises(FleetclockError) as refusal:
        read(name, typed)
    assert str(refusal.value).startswith(f"{name} is {typed!r} for db1. It must be {wanted}")


@pytest.mark.parametrize(
    "name", ["clocksource_drain_command", "timer_results_influxdb_token", "timer_monitoring_influxdb_settings"]
)
def test_secrets_are_never_quoted(name):
    def undefined(_name):
        raise AnsibleUndefinedVariable("hunter2 {{ port }}")

    for variable in ({name: ["hunter2"]}.get, undefined):
        with pytest.raises(FleetclockError, match=f"{name} .* db1") as refusal:
            setting_of(name, "db1", variable)
        assert "hunter2" not in str(refusal.value)


@given(PLAIN | st.lists(PLAIN, max_size=2) | st.dictionaries(st.text(max_size=2), PLAIN, max_size=2))
def test_any_value_gets_the_declared_type_or_a_refusal(typed):
    for name, spec in SPECS.items():
        try:
            value = setting_of(name, "db1", {name: typed}.get)
        except FleetclockError as refusal:
            assert str(refusal).startswith(f"{name} is ")
        else:
            assert isinstance(value, TYPES[spec["type"]])
            assert spec["type"] not in ("int", "float") or value == float(typed)
