from xml.etree import ElementTree

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.qualifying.incumbent import find_incumbent
from ansible_collections.fleetclock.timers.plugins.plugin_utils.qualifying.judge import judge_image, judge_types
from ansible_collections.fleetclock.timers.plugins.plugin_utils.qualifying.outcome import failure, write_outcome
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import Host, host_file, run_record, write_run

RUN = run_record(9, kind="qualify")
OFFERED = ["kvm-clock", "tsc", "acpi_pm"]
NITRO = {"cloud": "aws", "cpu_flags": ["tsc", "constant_tsc", "nonstop_tsc"]}


def candidate(name, instance_type="new", tsc=1.0, after=OFFERED, facts=NITRO, weak=()):
    """A host that boots on kvm-clock, where a call costs twice the incumbent's, and `tsc` times that on tsc."""
    record, on_tsc = (
        host_file(Host(name, instance_type, clocksource=source, slowdown=slowdown, weak=weak), RUN)
        for source, slowdown in (("kvm-clock", 2.0), ("tsc", tsc))
    )
    record["measurements"] += on_tsc["measurements"]
    record["host"].update(facts, clocksource={"current": "kvm-clock", "available": OFFERED})
    record["audit"] = {"kernel_log": []}
    record["reboot"] = {"clocksource": after[0], "available": after, "findings": []}
    return {**record, "findings": findings_for(record)}


@pytest.fixture
def incumbent(tmp_path):
    write_run(tmp_path, [Host(f"old{number}", "old") for number in range(3)])
    return find_incumbent(str(tmp_path), run_id="", instance_type="old")


def test_each_type_is_judged_on_the_source_that_would_be_baked(incumbent, tmp_path):
    hosts = [candidate(f"{name}{n}", name, tsc) for name, tsc in (("<b>good", 0.9), ("slow", 1.8)) for n in range(3)]
    slow, good = types = judge_types(hosts, incumbent)
    assert (good["verdict"], good["bake"], good["auto_agrees"]) == ("pass", "tsc", True)
    assert good["cost_ns"] == pytest.approx(0.9 * good["incumbent_cost_ns"], rel=0.15)
    assert slow["verdict"] == "fail" and "times what it does on old" in slow["reasons"][0]

    folder = RunFolder(write_run(tmp_path, [], day=9))
    for record in hosts:
        folder.write_host(record)
    write_outcome(folder.path, types, {"instance_type": "old", "run": incumbent.run})
    assert "clocksource_name=tsc (or auto)" in summary(write_outputs(folder))
    page = (folder.path / "report.html").read_text()
    assert "<b>&lt;b&gt;good</b>" in page and "clocksource_name=tsc" in page


@pytest.mark.parametrize(
    ("odd", "verdict", "bake", "words"),
    [
        ({"after": ["kvm-clock", "acpi_pm"]}, "fail", None, "did not offer tsc after its reboot"),
        ({"after": ["tsc", "kvm-clock"]}, "inconclusive", "tsc", "on another source"),
        ({"facts": {"cpu_flags": ["tsc"]}}, "fail", None, "different advice: kvm-clock, tsc"),
        ({"facts": {**NITRO, "cmdline": "notsc", "status": "failed", "error": "It hung."}}, "fail", None, "It hung."),
    ],
)
def test_one_odd_host_decides_for_its_type(odd, verdict, bake, words, incumbent):
    (entry,) = judge_types([candidate("a"), candidate("b"), candidate("c", **odd)], incumbent)
    assert (entry["verdict"], entry["bake"]) == (verdict, bake)
    assert words in entry["reasons"][0]


def test_weak_figures_and_silent_hosts_never_pass(incumbent):
    silent = host_file(Host("b", status="unreachable"), RUN)
    types = judge_types([candidate("a", weak=("emulated",)), silent], incumbent)
    assert [(entry["verdict"], entry["bake"]) for entry in types] == [("inconclusive", "tsc"), ("inconclusive", None)]
    assert "(weak: emulated)" in types[0]["reasons"][0]


def test_without_an_incumbent_the_verdict_says_so():
    (entry,) = judge_types([candidate("a")], None)
    assert entry["verdict"] == "pass" and "the figures were not judged" in entry["reasons"][-1]


def test_the_incumbent_is_found_by_run_or_by_type(tmp_path):
    one = write_run(tmp_path, [Host("a", "m5")], day=0).name
    two = write_run(tmp_path, [Host("a", "m5"), Host("b", "c5")], day=1).name
    audit = write_run(tmp_path, [Host("a", "m5")], day=2, kind="audit").name

    def find(run_id="", instance_type="", **options):
        return find_incumbent(str(tmp_path), run_id=run_id, instance_type=instance_type, **options)

    assert find() is None
    assert find(one)[:2] == find("", "m5", but_not=two)[:2] == ("m5", one)
    assert find("", "m5").run == two
    for asked, words in (((two,), "c5; m5. Name one"), (("", "m6"), "none for m6"), ((audit,), "has no figures")):
        with pytest.raises(FleetclockError, match=words):
            find(*asked)


def test_a_host_that_comes_back_on_another_source_says_so():
    found = {one["id"]: one["message"] for one in candidate("a", after=["tsc", "kvm-clock"])["findings"]}
    assert found["changed-at-reboot"] == "The host ran on kvm-clock, and came back from a reboot on tsc."


def test_an_image_is_judged_as_it_boots_and_not_as_it_could_be_baked(incumbent):
    hosts = [candidate(name, tsc=1.9) for name in "abc"]
    entry = judge_image("new-image", "new", hosts, incumbent)
    assert (entry["verdict"], entry["booted"], entry["bake"]) == ("fail", ["kvm-clock"], "tsc")
    assert entry["cost_ns"] > judge_types(hosts, incumbent)[0]["cost_ns"]
    assert "times what it does on old" in entry["reasons"][0]


def test_an_image_fails_for_its_source_only_where_another_is_worth_it():
    close, far = (judge_image("new-image", "new", [candidate("a", tsc=tsc)], None) for tsc in (1.9, 0.5))
    assert (close["verdict"], close["bake"], far["verdict"], far["bake"]) == ("pass", "tsc", "fail", "tsc")
    assert far["reasons"][0] == "The image boots on kvm-clock, and should boot on tsc."


@pytest.mark.parametrize("strict", [False, True])
def test_junit_fails_the_rows_that_stop_the_pipeline(strict, incumbent, tmp_path):
    silent = host_file(Host("b", status="unreachable"), RUN)
    rows = [
        judge_image("<a>\x1b", "silent", [candidate("a", tsc=1.9), silent], None),
        judge_image("a", "weak", [candidate("a", tsc=1.9, weak=("emulated",))], incumbent),
        judge_image("a", "good", [candidate("a", tsc=1.9)], None),
    ]
    assert [row["verdict"] for row in rows] == ["untested", "inconclusive", "pass"]
    write_outcome(tmp_path, rows, None, strict=strict)
    cases = ElementTree.parse(tmp_path / "qualification.xml").findall("*/testcase")
    stopping = [True, strict, False]
    assert [case.find("failure") is not None for case in cases] == stopping
    assert [bool(failure([row], strict=strict)) for row in rows] == stopping
