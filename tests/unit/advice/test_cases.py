import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.advise import advise, risk_of
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.platforms import PLATFORMS
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import situation_of
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sources import SLOW
from ansible_collections.fleetclock.timers.plugins.module_utils.records.host import HostFacts
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.shapes import shaped
from hypothesis import given
from hypothesis import strategies as st

from tests.support.audits import alarms, finding
from tests.support.machines import audited, call
from tests.support.playbooks import ROOT

CASES = yaml.safe_load(Path(__file__).with_name("cases.yml").read_text())
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


@each_case
def test_advice_and_findings(case, tmp_path):
    record = audited(tmp_path, costs=case.get("costs"), **case["host"])
    advice = advise(situation_of(record))
    assert f"{advice.action} {advice.clocksource} {advice.rule}" == case["advice"]
    assert case.get("says", "") in advice.sentence
    assert case["source"] and advice.reference and advice.reasons
    assert alarms(record) == case.get("alarms", {})
    assert advice.action != "investigate" or alarms(record), "a pipeline needs a warning to fail on"
    assert not re.search(r"#\d|/issues/|/pull/", advice.reference), "a bug report is no authority"
    for name, words in case.get("mentions", {}).items():
        assert words in " ".join(finding(record, name).values())


@each_case
def test_a_minimal_host_file_gets_no_riskier_advice_and_no_new_alarm(case, tmp_path):
    full = audited(tmp_path, **case["host"])
    host = {name: full["host"][name] for name in ("platform", "cmdline", "clocksource")}
    minimal = {"host": host, "measurements": []}
    advice = advise(situation_of(minimal))
    if advice.action == "switch":
        assert advice.clocksource in situation_of(full).offered
        assert risk_of(situation_of(full), advice.clocksource) is None
    assert set(alarms({"findings": findings_for(minimal)})) <= set(alarms(full))


def test_the_manual_names_every_rule_of_advice():
    manual = (ROOT / "docs/reference/advice.md").read_text()
    for rule in {row.rule for row in PLATFORMS} | {case["advice"].split()[-1] for case in CASES}:
        assert f"`{rule}`" in manual


def test_weak_figures_do_not_sway_the_advice(tmp_path):
    record = audited(tmp_path, machine="nitro", offered="kvm-clock tsc")
    record["measurements"] = [call("kvm-clock", 30), call("tsc", 900, weak=["steal"])]
    assert advise(situation_of(record)).clocksource == "tsc"


SOURCES = st.sampled_from(["tsc", "tsc-early", "kvm-clock", "xen", "hyperv_clocksource_tsc_page", "odd", *SLOW])
ODD = st.sampled_from([None, "", "tsc hpet", 7, [], {}, [None, 3]])
HOSTS = st.fixed_dictionaries(
    {},
    optional={
        "platform": st.sampled_from(["kvm", "nitro", "xen-hvm", "vmware", "container"]) | ODD,
        "cloud": st.sampled_from(["aws", "gcp"]) | ODD,
        "cpu_flags": st.lists(st.sampled_from(["tsc", "constant_tsc", "nonstop_tsc", "tsc_reliable"])) | ODD,
        "cmdline": st.sampled_from(["clocksource=hpet", "notsc", 'tsc="reliable', "-- clocksource=tsc"]) | ODD,
        "clocksource": st.fixed_dictionaries({"current": SOURCES | st.none(), "available": st.lists(SOURCES) | ODD}),
    },
)


def as_read(host):
    """Each field as the reader hands it on; without those for which it refuses a file."""
    known = {"name": "db1", "status": "ok"}
    for name, value in host.items():
        with suppress(ValueError):
            known = shaped(HostFacts, {**known, name: value})
    return known


@given(HOSTS, st.dictionaries(SOURCES, st.floats(1, 5000)))
def test_any_host_gets_advice_and_speed_never_chooses_the_target(host, costs):
    record = {"host": host, "measurements": [call(name, ns) for name, ns in costs.items()]}
    record["host"] = host = as_read(host)
    situation = situation_of(record)
    advice, unmeasured = advise(situation), advise(situation_of({"host": host}))
    findings_for(record)
    if advice.action == "switch":
        assert advice.clocksource in situation.offered and advice.clocksource not in SLOW
        assert (unmeasured.action, unmeasured.clocksource) == ("switch", advice.clocksource)
    else:
        assert advice.clocksource == situation.current
