"""From a results folder to the files that a pipeline and the report read."""

import json
from xml.etree import ElementTree

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.history import archive
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.summary import failure, terminal_text
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs

from tests.support.synthetic import CALLS, Host, changed, fleet, write_history, write_run

HOSTS = fleet(3, types=1)
ONE_SLOW = changed(HOSTS[:1], slowdown=1.5) + HOSTS[1:]


def verdicts(folder, *arguments, **options):
    return check(str(folder), *arguments, **options).verdicts


def report(outcome):
    outcome.write()
    write_outputs(outcome.folder)
    page = (outcome.folder.path / "report.html").read_text()
    return page.split('<section id="regressions">')[1].split("</section>")[0]


def test_runs_are_ordered_by_their_start_and_later_ones_are_no_history(tmp_path):
    for day, (name, hosts) in enumerate(zip("zyxw", [ONE_SLOW, HOSTS, HOSTS, ONE_SLOW])):
        write_run(tmp_path, hosts, day=day, id=name)
    assert [(one["kind"], one["first_bad_run"]) for one in verdicts(tmp_path)["regressions"]] == [("history", "w")]
    earlier = verdicts(tmp_path, "y", strict=True)
    assert (earlier["verdict"], earlier["earlier_runs"], failure(earlier)) == ("pass", 1, None)


def test_an_audit_does_not_pass_in_place_of_the_last_benchmark(tmp_path):
    runs = write_history(tmp_path, [HOSTS] * 3 + [ONE_SLOW])
    audit = write_run(tmp_path, HOSTS + changed([Host("gone")], status="unreachable"), day=9, kind="audit")
    assert verdicts(tmp_path)["run"]["id"] == runs[-1].name
    assert verdicts(tmp_path, audit.name)["verdict"] == "inconclusive"


def test_an_older_run_does_not_pass_in_place_of_one_that_failed_everywhere(tmp_path):
    write_history(tmp_path, [HOSTS] * 3 + [changed(HOSTS, status="unreachable")])
    assert failure(verdicts(tmp_path)) is None
    assert "no measurements" in failure(verdicts(tmp_path, strict=True))


def test_hosts_outside_a_sample_leave_a_strict_gate_open(tmp_path):
    write_history(tmp_path, [[*HOSTS, Host("spared", calls=[])]] * 3)
    outcome = verdicts(tmp_path, strict=True)
    assert (outcome["verdict"], outcome["hosts"]) == ("pass", 3)


def test_files_with_only_the_fields_that_readers_need(tmp_path):
    for day, ns in enumerate([30, 30.1, 30, 45]):
        row = {"language": "c", "benchmark": "gettimeofday", "threads": 1, "ns_per_call": {"median": ns}}
        record = {
            "schema": 1,
            "run": {"id": str(day), "started": f"2026-03-0{day + 1}T10:00:00Z"},
            "host": {"name": "db1", "status": "ok"},
            "measurements": [row, {**row, "benchmark": "time", "ns_per_call": {"median": 0}}],
        }
        (tmp_path / str(day) / "hosts").mkdir(parents=True)
        (tmp_path / str(day) / "hosts/db1.json").write_text(json.dumps(record))
    assert "50% more than before" in report(check(str(tmp_path)))


def test_damaged_files_are_named_and_the_rest_are_judged(tmp_path):
    runs = write_history(tmp_path, [HOSTS] * 4 + [ONE_SLOW])
    (runs[1] / "hosts/host0000.json").write_text("{")
    (runs[-1] / "hosts/host0001.json").write_text('{"schema": 2}')
    outcome = check(str(tmp_path))
    assert [entry["host"] for entry in outcome.verdicts["regressions"]] == ["host0000"]
    assert f"{runs[1]}/hosts/host0000.json is damaged" in outcome.verdicts["left_out"][0]
    assert "host0001.json has schema 2" in failure(outcome.verdicts)
    assert ElementTree.fromstring(outcome.junit())[0].get("errors") == "1"


def test_a_newest_run_of_a_newer_schema_is_refused_rather_than_passed_over(tmp_path):
    runs = write_history(tmp_path, [HOSTS] * 3)
    for path in (runs[-1] / "hosts").iterdir():
        path.write_text('{"schema": 2}')
    for run_id in (None, runs[-1].name):
        with pytest.raises(FleetclockError, match="Upgrade fleetclock"):
            check(str(tmp_path), run_id)


def test_history_is_bounded_and_audits_do_not_use_it_up(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_HISTORY_FILES", 36)
    for day in range(31):
        write_run(tmp_path, HOSTS, day=day, kind="audit" if 10 <= day < 30 else "benchmark")
    outcome = verdicts(tmp_path)
    assert (outcome["earlier_runs"], len(outcome["charts"][0]["points"])) == (7, 7 + 1)


@pytest.mark.parametrize(("slowdown", "verdict"), [(1, "pass"), (1.2, "fail")])
def test_a_baseline_is_a_run_or_an_image_even_one_measured_alongside(tmp_path, slowdown, verdict):
    candidates = fleet(3, types=1, prefix="new", image="next", slowdown=slowdown)
    first, _ = write_history(tmp_path / "apart", [HOSTS, candidates])
    write_run(tmp_path / "alongside", HOSTS + candidates)
    assert verdicts(tmp_path / "apart", baseline_run=first.name)["verdict"] == verdict
    assert verdicts(tmp_path / "apart", baseline_image="base-2026.03")["verdict"] == verdict
    assert verdicts(tmp_path / "alongside", baseline_image="base-2026.03")["verdict"] == verdict


@pytest.mark.parametrize("option", ["baseline_run", "baseline_image"])
def test_a_missing_baseline_is_inconclusive_and_fails_a_strict_gate(tmp_path, option):
    write_history(tmp_path, [HOSTS] * 3)
    assert verdicts(tmp_path, **{option: "typo"})["verdict"] == "inconclusive"
    assert "typo, is not in" in failure(verdicts(tmp_path, strict=True, **{option: "typo"}))


def test_a_run_is_never_its_own_baseline(tmp_path):
    run = write_run(tmp_path, HOSTS)
    assert verdicts(tmp_path, baseline_image="base-2026.03")["verdict"] == "inconclusive"
    with pytest.raises(FleetclockError, match="its own baseline"):
        check(str(tmp_path), baseline_run=run.name)
    with pytest.raises(FleetclockError, match="Keep one"):
        check(str(tmp_path), baseline_run="a", baseline_image="b")


def test_an_acknowledgement_holds_until_the_next_slowdown(tmp_path):
    runs = write_history(tmp_path, [HOSTS] * 4 + [ONE_SLOW] * 3 + [changed(HOSTS[:1], slowdown=2.2) + HOSTS[1:]])
    accepted = tmp_path / "accepted.yml"
    accepted.write_text(f"- host: host0000\n  first_bad_run: {runs[4].name}\n  reason: Mitigations\n")
    for run in runs[4:7]:
        outcome = verdicts(tmp_path, run.name, acknowledgements=str(accepted))
        assert (outcome["verdict"], [one["reason"] for one in outcome["acknowledged"]]) == ("pass", ["Mitigations"])
    outcome = verdicts(tmp_path, acknowledgements=str(accepted))
    assert outcome["verdict"] == "fail"
    assert "match nothing in this run, by line: 1" in terminal_text(outcome)


@pytest.mark.parametrize(("strict", "failures", "skipped"), [(False, "1", "1"), (True, "2", "0")])
def test_junit_has_a_case_for_each_host_and_group(tmp_path, strict, failures, skipped):
    write_history(tmp_path, [HOSTS] * 3 + [[*ONE_SLOW, Host("emulated", weak=("emulated",))]])
    (suite,) = ElementTree.fromstring(check(str(tmp_path), strict=strict).junit())
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("5", failures, skipped)
    assert "clocksource calls cost" in suite.find("testcase[@name='host0000']/failure").get("message")


def test_names_stay_text(tmp_path):
    hosts = [Host('<b>"é\x1b&', instance_type="<script>", image="<i>")]
    for day, slowdown in enumerate([1, 1, 1, 2]):
        write_run(tmp_path, changed(hosts, slowdown=slowdown), day=day, id=f"<u>{day}")
    outcome = check(str(tmp_path))
    section = report(outcome)
    assert ElementTree.fromstring(outcome.junit()).find("*/testcase").get("name") == '<b>"é\ufffd&'
    assert "&lt;b&gt;" in section
    assert not any(tag in section for tag in ("<b>", "<script>", "<i>", "<u>"))
    assert "\x1b" not in terminal_text(outcome.verdicts)


def test_the_report_section_is_bounded_and_needs_only_its_own_run(tmp_path):
    hosts = fleet(300, calls=CALLS[:3])
    runs = write_history(tmp_path, [hosts] * 2 + [changed(hosts, slowdown=2)])
    outcome = check(str(tmp_path))
    for run in runs[:-1]:
        (run / "hosts").rename(run / "gone")
    section = report(outcome)
    assert "4 regressions in 4 groups and 300 hosts." in section
    assert (section.count("<tr>"), section.count("<svg")) == (101, 12)
    assert len(section) < 250_000


@pytest.mark.parametrize("content", ["{", '{"regressions": 3}', '{"regressions": [], "charts": [{}]}'])
def test_damaged_verdicts_do_not_cost_the_report(tmp_path, content):
    outcome = check(str(write_run(tmp_path, HOSTS).parent))
    (outcome.folder.path / "regressions.json").write_text(content)
    write_outputs(outcome.folder)
    assert "regressions.json is damaged" in (outcome.folder.path / "report.html").read_text()
