"""Green means "looked, and found nothing": on the report, the index, the last lines and in the JUnit file."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.commands import Invocation
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.junit import junit_xml
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report import index
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import closing_lines, summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.changes import EVERY_OUTCOME, write_change_run
from tests.support.playbooks import ROOT
from tests.support.synthetic import CALLS, Host, changed, fleet, host_file, run_record, write_run
from tests.support.verdicts import entry_for, verdicts_of, write_verdicts

ALL_CLEAR = re.compile("Nothing needs doing|No clock problem|verdict ok")
SILENT = ("unreachable", "failed", "pending")
# What befalls a host, by what it takes to see it.
OF_AUDIT = {"boot": "next-boot-differs", "adrift": "time-unsynchronised"}
OF_BENCHMARK = {"counter": "counter-faulty"}
OF_GATE = {"regressed": "regressions", "suspect": "inconclusive", "noisy": "inconclusive", "noted": "noted"}
FATES = {
    "audit": (*SILENT, *OF_AUDIT, "damaged"),
    "benchmark": (*SILENT, *OF_BENCHMARK, *OF_GATE, "damaged", "absent", "late", "unmeasured"),
}


class Run(NamedTuple):
    kind: str
    # For each selected host, "well" or one of FATES.
    fates: dict
    # Of regressions.json: "written", "missing" or "damaged".
    verdicts: str = "written"


def runs_of(kind):
    fate = st.just("well") | st.sampled_from(("well", *FATES[kind]))
    # The host "z" is always well, so that a run has a readable file and with it a date.
    fates = st.dictionaries(st.sampled_from("abc"), fate).map(lambda fates: {**fates, "z": "well"})
    return st.builds(Run, st.just(kind), fates, st.sampled_from(["written"] * 4 + ["missing", "damaged"]))


def host_of(name):
    return Host(name, instance_type=f"type-{name}", calls=CALLS[:1])


def write(root, day, run):
    """Writes a run, and returns its folder and what makes its JUnit file, if it has one."""
    section = run_record(day, kind=run.kind)
    folder = RunFolder(root / section["id"])
    for name, fate in run.fates.items():
        status = {"absent": "unreachable", "pending": "failed"}.get(fate, fate if fate in SILENT else "ok")
        record = host_file(replace(host_of(name), status=status), section)
        record["host"]["pending"] = fate == "pending"
        if finding := {**OF_AUDIT, **OF_BENCHMARK}.get(fate):
            record["findings"].append({"id": finding, "severity": "warning", "message": "It is wrong."})
        if fate == "unmeasured":
            record["measurements"] = []
        folder.write_host(record)
        if fate == "damaged":
            folder.host_path(name).write_text("{")
    if run.kind == "audit" or run.verdicts == "missing":
        return folder, None
    verdicts = judged(folder, run.fates)
    write_verdicts(folder, verdicts)
    if run.verdicts == "damaged":
        (folder.path / "regressions.json").write_text("{")
    measured = [name for name, fate in run.fates.items() if fate in ("well", *OF_BENCHMARK, *OF_GATE)]
    return folder, partial(junit_xml, verdicts, groups=[], hosts=measured)


def judged(folder, fates):
    lists = {"regressions": [], "inconclusive": [], "noted": [], "absent": [], "unreadable": []}
    for name, fate in fates.items():
        if fate in OF_GATE:
            reason = {"reason": "Only groups fail the gate."} if fate == "noted" else {}
            lists[OF_GATE[fate]].append(entry_for(host_of(name), folder, kind=fate, **reason))
        elif fate in (*SILENT, "unmeasured"):
            lists["inconclusive"].append({"host": name, "kind": "not-measured", "message": "It has no figures."})
        elif fate in ("absent", "damaged"):
            lists["absent" if fate == "absent" else "unreadable"].append(name)
    verdicts = verdicts_of(folder, **lists)
    for name in (name for name, fate in fates.items() if fate == "late"):
        del verdicts["judged"][f"{name}.json"]
    return verdicts


def is_clean(run):
    return set(run.fates.values()) == {"well"} and (run.kind == "audit" or run.verdicts == "written")


def has_open_finding(runs, name):
    """Whether the last run that could see some finding or regression on a host did see one."""
    for kind, wrongs in (("audit", OF_AUDIT), ("benchmark", OF_BENCHMARK)):
        looks = [run.fates[name] for run in runs if run.kind == kind and name in run.fates]
        looks = [fate for fate in looks if fate not in (*SILENT, "absent", "damaged", "unmeasured")]
        if looks and looks[-1] in wrongs:
            return True
    verdicts = [run.fates.get(name) for run in runs if run.kind == "benchmark" and run.verdicts == "written"]
    verdicts = [fate for fate in verdicts if fate in ("well", "counter", "regressed", "suspect", "noted")]
    return bool(verdicts) and verdicts[-1] not in ("well", "counter")


def is_unjudged(runs, name):
    last = [run for run in runs if run.kind == "benchmark" and name in run.fates][-1:]
    return any(run.verdicts != "written" or run.fates[name] in ("noisy", "late", "absent", *SILENT) for run in last)


def banner(page):
    return re.search(r'(?s)<div class="verdict .*?</div>', page.read_text())[0]


@pytest.fixture(autouse=True, scope="module")
def _no_charts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "as_svg", lambda _chart: "")
        yield


@settings(max_examples=100)
@given(st.lists(runs_of("audit") | runs_of("benchmark"), min_size=1, max_size=4))
@example([Run("benchmark", {"a": "regressed", "z": "well"}), Run("audit", {"z": "well"})])
@example([Run("benchmark", {"a": "absent", "z": "well"})])
@example([Run("audit", {"a": "boot"}), Run("benchmark", {"a": "well"})])
@example([Run("audit", {"a": "boot"}), Run("benchmark", {"a": "regressed"}), Run("audit", {"a": "well"})])
def test_nothing_says_that_all_is_well_while_a_host_is_unjudged_or_has_something_open(tmp_path_factory, runs):
    root = tmp_path_factory.mktemp("results")
    folder, junit = [write(root, day, run) for day, run in enumerate(runs)][-1]
    view, last = write_outputs(folder), runs[-1]

    is_well = is_clean(last) and not any(has_open_finding(runs, name) for name in last.fates)
    texts = [banner(folder.path / "report.html"), " ".join(summary(view).split()), closing_lines(view)[-1]]
    if not is_well:
        assert not any(map(ALL_CLEAR.search, texts))
        assert "Nothing needs doing" not in (folder.path / "report.html").read_text()
    if not is_well or any(has_open_finding(runs, name) or is_unjudged(runs, name) for name in "abcz"):
        assert not ALL_CLEAR.search(banner(root / "index.html"))
    if all(map(is_clean, runs)):
        assert all(map(ALL_CLEAR.search, [*texts, banner(root / "index.html")]))

    if junit:
        cases = ElementTree.fromstring(junit(findings=view.open_findings())).findall("*/testcase")
        passed = {case.get("name") for case in cases if {part.tag for part in case} <= {"system-out"}}
        # A host that comes after the file was written is not in it.
        unwell = {name for name, fate in last.fates.items() if fate not in ("well", "late")}
        unwell |= {name for name, fate in last.fates.items() if fate == "well" and has_open_finding(runs, name)}
        assert not passed & unwell
        assert len(passed) < len(cases) or not unwell


@pytest.mark.parametrize("fate", sorted({*FATES["audit"], *FATES["benchmark"]}))
def test_one_hosts_trouble_ends_the_green_until_a_run_sees_it_mended(tmp_path, fate):
    kind = "audit" if fate in OF_AUDIT else "benchmark"
    for day, (state, is_green) in enumerate([(fate, False), ("well", True)]):
        folder, _junit = write(tmp_path, day, Run(kind, {"a": state, "z": "well"}))
        texts = [closing_lines(write_outputs(folder))[-1], *map(banner, tmp_path.glob("index.html"))]
        texts.append(banner(folder.path / "report.html"))
        assert [bool(ALL_CLEAR.search(text)) for text in texts] == [is_green] * 3


def index_after(root, *runs, typed=None):
    for day, run in runs:
        folder, _junit = write(root, day, run)
        if typed:
            Invocation.typed([*typed[day], str(ROOT / f"playbooks/{run.kind}.yml")]).save(folder)
    write_outputs(folder)
    return banner(root / "index.html")


@pytest.mark.parametrize(
    ("later", "is_gone"), [(["-i", "aws"], True), (["-i", "aws", "-l", "new"], False), (["-i", "other"], False)]
)
def test_a_host_is_dropped_once_its_whole_inventory_lacks_it(tmp_path, later, is_gone):
    runs = (0, Run("audit", {"old": "boot"})), (1, Run("audit", {"new": "well"}))
    assert ("verdict ok" in index_after(tmp_path, *runs, typed=[["-i", "aws"], later])) == is_gone


@pytest.mark.parametrize(
    ("day", "later", "is_gone"),
    [
        (15, Run("benchmark", dict.fromkeys("def", "well")), True),
        (7, Run("benchmark", dict.fromkeys("def", "well")), False),
        (15, Run("benchmark", {"d": "well"}), False),
        (15, Run("audit", dict.fromkeys("def", "well")), False),
    ],
)
def test_a_regression_on_hosts_that_are_long_gone_closes_once_others_are_judged(tmp_path, day, later, is_gone):
    regressed = Run("benchmark", dict.fromkeys("abc", "regressed"))
    assert ("verdict ok" in index_after(tmp_path, (0, regressed), (day, later))) == is_gone


def test_the_index_tells_the_gates_own_regression_until_the_gate_clears_it(tmp_path):
    hosts = fleet(8, types=2, calls=CALLS[:4])
    slow = changed(hosts, image="next", slowdown=2.5)
    for day, now in enumerate([hosts] * 6 + [slow, hosts]):
        run = write_run(tmp_path, now, day=2 * day)
        if day < 6:
            continue
        check(str(tmp_path), run.name).write()
        write_outputs(RunFolder(write_run(tmp_path, hosts[:1], day=2 * day + 1, kind="audit")))
        told = f"times as slow on the image next, on c6i.2xlarge, m5.2xlarge, since the run {run.name}."
        assert (told if now is slow else "verdict ok") in banner(tmp_path / "index.html")


def test_a_run_that_cannot_be_read_at_all_keeps_the_index_from_green(tmp_path):
    runs = (0, Run("audit", {"a": "well"})), (1, Run("audit", {"a": "damaged"}))
    assert "verdict failed" in index_after(tmp_path, *runs)


def test_an_unjudged_benchmark_ends_with_the_command_that_judges_it(tmp_path):
    folder, _junit = write(tmp_path, 0, Run("benchmark", {"a": "well"}, "missing"))
    Invocation.typed(["-i", "hosts", str(ROOT / "playbooks/benchmark.yml")]).save(folder)
    assert re.search(rf"regressions\.yml -e \S*timer_results_run_id\S*{folder.id}", summary(write_outputs(folder)))


def test_a_sample_can_be_green_and_says_that_it_is_one(tmp_path):
    folder, _junit = write(tmp_path, 0, Run("benchmark", {"a": "unmeasured", "z": "well"}, "missing"))
    record = json.loads(folder.host_path("a").read_text())
    record["host"]["sampled"] = False
    folder.write_host(record)
    write_verdicts(folder, verdicts_of(folder))
    write_outputs(folder)
    assert "No clock problem found on 2 hosts, in a sample of 1." in banner(folder.path / "report.html")


@pytest.mark.parametrize("outcome", EVERY_OUTCOME)
def test_a_change_is_green_only_where_every_host_is_as_asked(tmp_path, outcome):
    folder = write_change_run(tmp_path, {"a": EVERY_OUTCOME[outcome]})
    write_outputs(folder)
    page = folder.path / "report.html"
    assert ("verdict ok" in banner(page)) == (outcome in ("changed", "unchanged"))
    assert "Nothing needs doing" not in page.read_text()
