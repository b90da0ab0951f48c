"""A fleet's censuses: the report's answer, the gate, and what a tune won."""

import csv
from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.gains import add_cores_won
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import host_lines
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.summary import failure, terminal_text
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections import change, overview, services
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.values import checked

from tests.support.censuses import caller, counted
from tests.support.changes import write_change_run
from tests.support.profiles import write_records
from tests.support.runs import host_files
from tests.support.synthetic import Host, fleet, run_record, write_run

SLOW = {"clocksource": "hpet", "by_syscall": True}
OLD_LIBRARY = caller("ml.service", 1e5, "/opt/libstdc++.so.6")


def reported(tmp_path, records):
    return write_outputs(RunFolder(write_records(tmp_path, *records)))


def test_the_first_screen_says_what_tuning_gives_back_and_to_whom(tmp_path):
    records = [
        counted(host, caller("cassandra.service", 4e6), caller("<b>.service", 1e6 + 2e5 * at), labels={"team": "db"})
        for at, host in enumerate(fleet(11, **SLOW))
    ]
    records.append(counted(Host("pinned", **SLOW), caller("a.service", 1e7), declared={"clocksource": "hpet"}))
    records.append(counted(Host("web"), OLD_LIBRARY, labels={"team": "<ml>"}))

    view = reported(tmp_path, records)

    gain = "Tuning these 11 hosts gives back about 33 cores (22 to 44), 22 of them in cassandra.service."
    own = "Services that miss the vDSO by themselves spend about 0.05 cores on that, all of them in ml.service."
    assert overview.sentences(view)[1:3] == [gain, own]
    assert gain in " ".join(summary(view).split())
    page = (view.folder.path / "report.html").read_text()
    assert page.index("Tuning these 11") < page.index('class="next"')
    assert "host0010 (3.5), host0009 (3.4)" in summary(view)
    assert page.index(">host0010</a> (3.5)") < page.index('id="services"')
    assert "&lt;b&gt;.service" in page and "&lt;ml&gt;" in page and "<ml>" not in page
    assert [host.name for host in services.section(view)["gainers"]] == [f"host{at:04}" for at in range(10, -1, -1)]
    teams = services.labels_section(view)["tables"]["team"]
    assert [(one.value, one.to_tune, one.to_investigate, round(one.tunable_cores)) for one in teams] == [
        ("db", 11, 0, 33),
        ("<ml>", 0, 1, 0),
        ("", 0, 0, 0),
    ]
    with (view.folder.path / "services.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert (rows[0]["host"], round(sum(float(row["tunable_cores"]) for row in rows))) == ("host0010", 33)


def test_hosts_without_a_census_are_not_counted_as_zero(tmp_path):
    with_census, without = (counted(Host(name, **SLOW), caller("db.service", 1e6)) for name in "ab")
    del without["census"]
    without["skipped"] = [{"what": "census", "reason": "it needs root"}]

    assert services.sentences(reported(tmp_path, [with_census, without])) == [
        "Tuning the 1 host that had a census gives back about 0.50 cores (0.33 to 0.67), all of them in db.service.",
        "The census was skipped on 1 host.",
    ]


def test_a_census_that_found_nothing_says_so(tmp_path):
    [sentence] = services.sentences(reported(tmp_path, [counted(Host("web"))]))
    assert sentence.startswith("The census of 1 host found no service")


@pytest.mark.parametrize("labels", [{"team": ["a"]}, dict.fromkeys("abcdefghi", "x"), {"": "x"}, {"a": "x" * 200}])
def test_labels_are_few_and_plain(labels):
    with pytest.raises(FleetclockError, match="up to eight labels"):
        checked("timer_results_host_labels", labels)


def test_a_host_has_the_same_series_whatever_it_runs():
    def series(*callers):
        lines = [line for line in host_lines(counted(Host("web"), *callers)) if line.startswith("timer_service")]
        return [line.split()[0] for line in lines]

    assert len(set(series())) == 6
    assert series(*(caller(f"s{number}.service", 1e5, "/a") for number in range(50))) == series()


def audit(tmp_path, day, **images):
    """For each image, what ml.service does on each of its hosts: None where it does not run, or else its calls."""
    records = []
    for image, rates in images.items():
        for number, rate in enumerate(rates):
            calls = [{**OLD_LIBRARY, "calls": [rate] * 10}] if rate is not None else []
            records.append(counted(Host(f"{image}-{day}-{number}", image=image), *calls, day=day))
    return write_records(tmp_path, *records)


SOUND, MISSING, ABSENT = [0] * 3, [1e5] * 3, [None] * 3


@pytest.mark.parametrize(
    ("runs", "settings", "fails"),
    [
        ([{"a": SOUND}, {"b": MISSING}], {}, True),
        ([{"a": SOUND}, {"a": SOUND, "b": [1e5]}], {}, True),
        ([{"a": SOUND}, {"b": MISSING}, {"b": MISSING}, {"b": MISSING}], {}, True),
        ([{"a": SOUND}, {"other": ABSENT}, {"b": MISSING}], {}, True),
        ([{"a": SOUND, "b": MISSING}], {"baseline_image": "a"}, True),
        # Nothing says which is the newer.
        ([{"a": SOUND, "b": MISSING}], {}, False),
        ([{"a": MISSING}, {"b": MISSING}], {}, False),
        ([{"a": [3000] * 3}, {"b": MISSING}], {}, False),
        ([{"a": ABSENT}, {"b": MISSING}], {}, False),
        ([{"a": SOUND}, {"b": [1e5, 0, 0]}], {}, False),
        ([{"a": SOUND}, {"b": [3000] * 3}], {}, False),
        ([{"a": SOUND}, {"b": MISSING}, {"c": SOUND}], {}, False),
        ([{"x": SOUND, "y": MISSING}, {"x": SOUND, "y2": MISSING}], {}, False),
    ],
)
def test_a_service_that_begins_to_miss_the_vdso_in_a_new_image_fails_the_gate(tmp_path, runs, settings, fails):
    for week, images in enumerate(runs):
        audit(tmp_path, 7 * week, **images)

    for _once_from_files_and_once_from_summaries in range(2):
        verdicts = check(str(tmp_path), keep=True, **settings).verdicts
        assert [(one["kind"], one["subject"]) for one in verdicts["regressions"]] == [("service", "ml.service")] * fails
        assert bool(failure(verdicts)) == fails


@pytest.mark.parametrize(
    ("day", "named", "fails"), [(7.01, True, True), (6, False, True), (6, True, False), (9, False, False)]
)
def test_a_benchmark_is_judged_with_the_census_of_its_day(tmp_path, day, named, fails):
    audit(tmp_path, 0, a=SOUND)
    audit(tmp_path, 7, b=MISSING)
    measured = write_run(tmp_path, [Host("b-7-0", image="b")], day=day)

    outcome = check(str(tmp_path), measured.name if named else None)

    assert (outcome.folder.path, outcome.verdicts["verdict"] == "fail") == (measured, fails)


def test_such_a_regression_is_told_reported_and_can_be_accepted(tmp_path):
    audit(tmp_path / "runs", 0, a=SOUND)
    folder = RunFolder(audit(tmp_path / "runs", 7, a=SOUND, b=MISSING))
    outcome = check(str(tmp_path / "runs"))
    outcome.write()

    told = "ml.service misses the vDSO on the image b, and did not on a. That costs 0.16 cores on 3 hosts. Replace"
    assert told in terminal_text(outcome.verdicts) and f'<failure message="{told}' in outcome.junit()
    regressed = [host for host in write_outputs(folder).hosts if "regression" in [one["id"] for one in host.findings]]
    assert [host.name for host in regressed] == ["b-7-0", "b-7-1", "b-7-2"]
    (tmp_path / "accepted.yml").write_text("- {service: ml.service, reason: Mended in the next image}")
    verdicts = check(str(tmp_path / "runs"), acknowledgements=str(tmp_path / "accepted.yml")).verdicts
    assert (len(verdicts["regressions"]), len(verdicts["acknowledged"])) == (0, 1)


def test_a_tune_has_won_the_calls_of_the_last_census_at_the_new_cost(tmp_path):
    costs = {"before": "hpet", "cost_before_ns": 1020.0, "cost_after_ns": 20.0}
    folder = write_change_run(tmp_path, dict.fromkeys(["db", "no-census", "was-on-tsc", "replaced", "stale"], costs))
    for record in list(folder.hosts([])):
        record["run"]["started"] = run_record(40)["started"]
        folder.write_host(record)
    db, calls = Host("db", **SLOW), (caller("db.service", 2e6), OLD_LIBRARY)
    write_records(tmp_path, counted(replace(db, name="stale"), *calls, day=1))
    write_records(tmp_path, counted(db, caller("db.service", 9e6), day=38))
    others = counted(Host("was-on-tsc"), day=39), counted(replace(db, name="replaced"), *calls, day=39, machine_id="7")
    census = write_records(tmp_path, counted(db, *calls, day=39), *others)

    add_cores_won(folder)

    changes = {name: record["change"] for name, record in host_files(folder.path).items()}
    won = {name: (one["cores_won"], one["census_run"]) for name, one in changes.items() if "cores_won" in one}
    assert won == {"db": (2, census.name)}
    view = write_outputs(folder)
    assert change.sentences(view)[-1] == "That won about 2.0 cores, on the 1 host that had a census."
    assert "1,020 to 20 ns" in change.summary(view) and "Cores won" in (folder.path / "report.html").read_text()
