import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings import judging
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.finding import rule

from tests.support.machines import audited


@pytest.fixture
def crashing_rules_fail():
    """Here they do as in the product."""


def test_a_rule_that_crashes_is_named_and_the_others_still_run(tmp_path, monkeypatch):
    record = audited(tmp_path, machine="nitro", offered="tsc kvm-clock hpet", current="hpet", costs={"hpet": 900})
    broken = rule("broken")(lambda _record: 1 / 0)
    rules = (broken, *judging.all_rules())
    monkeypatch.setattr(judging, "all_rules", lambda: rules)

    judging.judge_host(record)

    found = {finding["id"]: finding for finding in record["findings"]}
    assert "The check for broken crashed" in found["rule-failed"]["message"]
    assert found["rule-failed"]["evidence"] == "ZeroDivisionError: division by zero"
    assert "slow-clocksource" in found
    assert record["advice"]["action"] == "switch"


def test_advice_that_crashes_is_named(tmp_path, monkeypatch):
    record = audited(tmp_path, machine="nitro", offered="tsc kvm-clock")
    monkeypatch.setattr(judging, "advise", lambda _host: {}["key"])

    judging.judge_host(record)

    assert "The check for advice crashed" in record["findings"][-1]["message"]
