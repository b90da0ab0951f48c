"""What the findings, the advice and tune's preflight make of a counter's health."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.advise import advise, risk_of
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import situation_of
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import c_steps
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.counter import judged, moves_to_tsc

from tests.support.fake_hosts import SYSFS
from tests.support.span_rows import FAULT, add_studies, counter
from tests.support.synthetic import Host, host_file, run_record


def record_of(source, verdict, offered=("kvm-clock", "tsc", "hpet")):
    record = add_studies(host_file(Host("one", clocksource=source), run_record(0)), verdict)
    record["host"].update(machine="nitro", cloud="aws", cpu_flags=["tsc", "constant_tsc", "nonstop_tsc"])
    record["host"]["clocksource"]["available"] = list(offered)
    return record


def found(record, *ids):
    return [(finding["id"], finding["severity"]) for finding in findings_for(record) if finding["id"] in ids]


@pytest.mark.parametrize(
    ("source", "verdict", "findings", "action"),
    [
        ("tsc", "sound", [], "keep"),
        ("tsc", "inconclusive", [], "keep"),
        ("tsc", "faulty", [("counter-faulty", "critical")], "investigate"),
        ("kvm-clock", "sound", [], "switch"),
        ("kvm-clock", "inconclusive", [("counter-inconclusive", "info")], "switch"),
        ("kvm-clock", "faulty", [("counter-faulty", "warning")], "keep"),
        ("hpet", "faulty", [("counter-faulty", "warning")], "investigate"),
    ],
)
def test_only_a_proved_fault_changes_the_advice(source, verdict, findings, action):
    record = record_of(source, verdict)
    advice = advise(situation_of(record))
    assert (found(record, "counter-faulty", "counter-inconclusive"), advice.action) == (findings, action)
    assert (
        (FAULT in advice.sentence) == (FAULT in (risk_of(situation_of(record), "tsc") or "")) == (verdict == "faulty")
    )


def test_a_clock_that_ntp_must_correct_a_lot_is_a_finding():
    record = record_of("tsc", "sound")
    record["counter"]["kernel_ntp_ppm"] = -2000.0
    assert found(record, "clock-rate") == [("clock-rate", "warning")]
    assert advise(situation_of(record)).rule == "wrong-rate"


@pytest.mark.parametrize(("noisy_ns", "weak", "expected"), [(70, [], 0), (900, [], 1), (900, ["busy"], 0)])
def test_neighbours_are_a_finding_when_they_surely_hurt(noisy_ns, weak, expected):
    record = record_of("hpet", "sound")
    row = next(row for row in record["measurements"] if "neighbours" in row)
    row["neighbours"]["noisy_ns"], row["weak"] = noisy_ns, weak
    assert len(found(record, "noisy-neighbours")) == expected


@pytest.mark.parametrize(
    ("goal", "name", "before", "sources", "checked"),
    [
        ("tune", "tsc", "xen", [], True),
        ("tune", "tsc", "tsc", [], False),
        ("tune", "xen", "tsc", [], False),
        ("revert", "tsc", "xen", [], False),
        ("compare", "xen", "xen", ["tsc"], True),
        ("compare", "tsc", "tsc", ["xen"], False),
    ],
)
def test_only_a_move_to_tsc_is_checked(goal, name, before, sources, checked):
    assert moves_to_tsc(goal, {"name": name, "before": {"name": before}, "sources": sources}) == checked


def test_a_fault_refuses_unless_forced_and_doubt_only_warns():
    with pytest.raises(FleetclockError, match=f"{FAULT} .*clocksource_force"):
        judged({"notes": []}, counter("faulty"), force=False)
    assert "as forced" in judged({"notes": []}, counter("faulty"), force=True)["notes"][0]
    assert "not proved sound" in judged({"notes": []}, counter("inconclusive"), force=False)["notes"][0]
    assert judged({"notes": ["earlier"]}, counter(), force=False)["notes"] == ["earlier"]


def test_a_comparison_leaves_out_a_faulty_tsc():
    outlook = judged({"sources": ["tsc", "hpet"], "left_out": {}, "notes": []}, counter("faulty"), force=False)
    assert outlook["sources"] == ["hpet"]
    assert FAULT in outlook["left_out"]["tsc"]


def test_drift_against_ntp_comes_from_a_synchronised_chrony_or_else_the_kernel():
    figures = c_steps.ntp_figures
    sync = {"synchronised": True, "frequency_ppm": -13.5}
    assert figures({"drift_ppm": 2.0}, sync) == {"kernel_ntp_ppm": -13.5, "ntp_drift_ppm": -11.5}
    assert figures({"kernel_ntp_ppm": 9.0}, sync) == {"kernel_ntp_ppm": -13.5}
    assert figures({"drift_ppm": 2.0, "kernel_ntp_ppm": -13.5}, {"synchronised": None})["ntp_drift_ppm"] == -11.5
    assert figures({"drift_ppm": 2.0}, {**sync, "synchronised": False}) == figures({}, {"synchronised": True}) == {}


@pytest.mark.parametrize(
    ("log", "offered", "hz", "skips"),
    [
        ("6,1,2,-;hpet0: 3 comparators, 64-bit 14.318180 MHz counter\n", "tsc hpet", 14318180, 0),
        ("", "tsc hpet", None, 1),
        ("", "tsc", None, 0),
    ],
)
def test_the_hpets_frequency_comes_from_the_log(tmp_path, log, offered, hz, skips):
    for name, text in {"dev/kmsg": log, f"{SYSFS}/available_clocksource": offered}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    sections = c_steps.with_counter_context({"counter": counter(), "skipped": []}, Tree(tmp_path))
    assert (sections["counter"].get("hpet_hz"), len(sections["skipped"])) == (hz, skips)
