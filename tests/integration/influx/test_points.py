"""What a real InfluxDB holds after runs are published."""

import json
from datetime import datetime, timezone

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.line import line
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.writer import Writer
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.influxdb import publish_folder
from tests.support.synthetic import FIRST_RUN, Host, changed, fleet, host_file, run_record, write_history, write_run

awkward = st.text(st.sampled_from(list("ab ,=\"'\\\n\r\t#%é時")) | st.characters(codec="utf-8"), max_size=8)


@pytest.fixture
def publish(tmp_path, influxdb, database):
    def publish(*records):
        for record in records:
            folder = RunFolder(tmp_path / record["run"]["id"])
            (folder.path / "hosts").mkdir(parents=True, exist_ok=True)
            folder.write_host(record)
        return publish_folder(tmp_path, influxdb.url, database)

    return publish


@pytest.fixture
def stored(influxdb, database):
    return lambda measurement, rest="": influxdb.rows(f"SELECT * FROM {measurement} {rest}", database)


def record_of(host="db1", day=0, **run):
    return host_file(Host(host), run_record(day, **run))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(awkward, awkward, awkward), min_size=10, max_size=30))
@example([("k", "a\\", "b\\"), ("k\\", "a\\ b", '"'), ('"', 'a="b', "a\nb"), ("time", "\\\\,", '\\"'), ("k", "", "")])
def test_any_text_comes_back_from_its_tag_or_else_from_a_field(influxdb, database, texts):
    influxdb.series("DROP MEASUREMENT m", database)
    lines = [
        line("m", {"t": tag, f"label_{key}": "x"}, {"f": field, f"figure_{key}": 1}, number).encode()
        for number, (key, tag, field) in enumerate(texts)
    ]
    Writer(Server(influxdb.url, database)).write(lines)

    rows = influxdb.rows("SELECT t, exact_t, f FROM m", database)
    assert [(row["t"] if row["exact_t"] is None else row["exact_t"], row["f"]) for row in rows] == [
        (tag, field) for _, tag, field in texts
    ]


@pytest.mark.parametrize("text", ["a b", "a,b=c", 'it\'s "so"', "DOMAIN\\db1", "größe-時", "100%"])
def test_names_and_labels_are_unchanged_in_tags(publish, stored, text):
    publish(host_file(Host(text, image=text), run_record(0, labels={"team name": text})))

    assert {(row["host"], row["image"], row["label_team name"]) for row in stored("timer_call")} == {(text,) * 3}


def test_names_that_no_tag_can_hold_stay_apart_and_exact(publish, stored):
    names = ["db\\", "db\n", "db", "x" * 300 + "1", "x" * 300 + "2"]
    publish(*map(record_of, names))

    hosts = stored("timer_host")
    assert sorted(row["exact_host"] or row["host"] for row in hosts) == sorted(names)
    assert all(row["name"] == row["host"] for row in hosts)


def test_a_whole_number_does_not_clash_with_a_later_fraction(publish, stored):
    first, second = record_of(day=0), record_of(day=1)
    first["measurements"], second["measurements"] = first["measurements"][:1], second["measurements"][:1]
    first["measurements"][0]["ns_per_call"]["median"] = 30
    second["measurements"][0]["ns_per_call"]["median"] = 29.9

    assert publish(first, second).problems == []
    assert [row["median_ns"] for row in stored("timer_call")] == [30, 29.9]


def test_new_figures_and_sections_arrive_without_being_named(publish, stored):
    record = record_of()
    record["profile"] = {"clock_cpu_share": 0.32, "by_caller": {"java": 0.3}}
    record["host"]["numa_nodes"] = 2
    record["measurements"] = [{**record["measurements"][0], "error": {"max_ns": 12}, "variant": {"host": "x"}}]
    publish(record)

    [host], [call] = stored("timer_host"), stored("timer_call")
    assert (host["profile_clock_cpu_share"], host["profile_by_caller_java"], host["numa_nodes"]) == (0.32, 0.3, 2)
    assert (call["error_max_ns"], call["host"], call["variant_host"]) == (12, "db1", "x")


def test_no_name_is_both_a_tag_and_a_field(publish, influxdb, database):
    record = host_file(Host("db1", by_syscall=True), run_record(0, kind="compare", labels={"a": "b"}))
    record["measurements"][0]["image"] = 1
    publish(record)

    for measurement in ("timer_call", "timer_host", "timer_finding"):
        tags = {row["tagKey"] for row in influxdb.rows(f"SHOW TAG KEYS FROM {measurement}", database)}
        fields = {row["fieldKey"] for row in influxdb.rows(f"SHOW FIELD KEYS FROM {measurement}", database)}
        assert "host" in tags
        assert "run_id" in fields
        assert not tags & fields


def test_series_do_not_grow_with_the_number_of_runs(tmp_path, publish, influxdb, database):
    write_run(tmp_path, fleet(2))
    publish()
    series = influxdb.rows("SHOW SERIES", database)
    write_history(tmp_path, [fleet(2), fleet(2, kernel="6.8.0"), fleet(2)])

    assert publish().runs == 3
    assert influxdb.rows("SHOW SERIES", database) == series


def test_a_resumed_run_replaces_the_point_of_a_host_that_had_failed(publish, stored):
    publish(host_file(Host("db1", status="unreachable"), run_record(0)))
    assert [(row["ok"], row["error"]) for row in stored("timer_host")] == [(0, "Connection timed out")]

    publish(record_of())
    assert [(row["ok"], row["error"], row["image"]) for row in stored("timer_host")] == [(1, "", "base-2026.03")]


def test_a_host_that_another_slice_may_be_measuring_is_left_out(publish, stored):
    waiting = host_file(Host("db2", status="failed"), run_record(0))
    waiting["host"]["pending"] = True
    publish(record_of("db1"), waiting)

    assert [row["host"] for row in stored("timer_host")] == ["db1"]


def test_two_findings_of_one_id_are_both_kept(publish, stored):
    record = record_of(kind="audit")
    record["findings"] = [{"id": "drift", "severity": "info", "message": message} for message in ("one", "two")]
    publish(record)

    assert sorted(row["message"] for row in stored("timer_finding")) == ["one", "two"]
    assert stored("timer_call") == []


def test_a_source_that_was_only_tried_is_not_the_state_of_the_host(publish, stored):
    run = run_record(0, kind="compare")
    record = host_file(Host("db1"), run)
    record["measurements"] += host_file(Host("db1", clocksource="hpet", by_syscall=True), run)["measurements"]
    publish(record)

    assert {(row["clocksource"], row["in_use"]) for row in stored("timer_call")} == {("tsc", True), ("hpet", False)}
    assert [(row["syscall_reads"], row["fell_back"]) for row in stored("timer_host")] == [(0, 0)]


def test_acknowledging_a_regression_overwrites_its_point(tmp_path, publish, stored):
    folder = write_run(tmp_path, fleet(1))
    change = {"what": "kernel", "before": "6.1", "after": "6.8"}
    slower = {"host": "host0000", "kind": "history", "message": "Slower.", "ratio": 1.2, "changes": [change]}
    group = {"host": None, "kind": "group", "message": "All slower."}
    (folder / "regressions.json").write_text(json.dumps({"regressions": [slower, group]}))
    publish()
    assert {(row["host"], row["ratio"], row["changes"]) for row in stored("timer_regression")} == {
        ("host0000", 1.2, "kernel: 6.1 → 6.8"),
        (None, None, ""),
    }
    assert [(row["regressions"], row["run_regressions"]) for row in stored("timer_host")] == [(1, 2)]

    accepted = {"regressions": [group], "acknowledged": [{**slower, "reason": "Known."}]}
    (folder / "regressions.json").write_text(json.dumps(accepted))
    publish()
    assert {row["kind"]: row["acknowledged"] for row in stored("timer_regression")} == {"history": True, "group": False}
    assert [(row["regressions"], row["run_regressions"]) for row in stored("timer_host")] == [(0, 1)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"regressions": [', "is damaged"),
        ("[]", "is damaged"),
        ('{"regressions": [{"host": [], "kind": 1}]}', "is damaged"),
        ('{"schema": 2}', "Upgrade fleetclock"),
    ],
)
def test_a_bad_regressions_file_is_named_and_the_hosts_are_sent(tmp_path, publish, stored, content, complaint):
    path = write_run(tmp_path, fleet(2)) / "regressions.json"
    path.write_text(content)

    [problem] = publish().problems
    assert str(path) in problem
    assert complaint in problem
    assert len(stored("timer_host")) == 2


def test_a_run_older_than_the_retention_does_not_hold_up_newer_ones(tmp_path, influxdb):
    database = influxdb.new_database("WITH DURATION 30d")
    today = (datetime.now(timezone.utc) - FIRST_RUN).days
    old, new = write_run(tmp_path, fleet(1), day=today - 100), write_run(tmp_path, fleet(1), day=today)

    outcome = publish_folder(tmp_path, influxdb.url, database)
    assert outcome.problems == []
    assert outcome.warnings == [f"Run {old.name} is older than the bucket's retention, and was left out."]
    assert [row["run_id"] for row in influxdb.rows("SELECT run_id FROM timer_host", database)] == [new.name]


def test_a_field_of_another_type_is_reported_and_later_runs_are_sent(publish, stored):
    odd = record_of(day=2)
    odd["host"]["cpus"] = "eight"

    [problem] = publish(record_of(day=1), odd, record_of(day=3)).problems
    assert odd["run"]["id"] in problem
    assert "cpus" in problem
    assert len(stored("timer_host")) == 2


def test_two_runs_of_one_moment_are_not_merged_in_silence(tmp_path, publish):
    write_run(tmp_path, fleet(1), id="first")
    write_run(tmp_path, changed(fleet(1), slowdown=2), id="second")

    assert publish().warnings == ["Runs first and second share their start and a host: InfluxDB keeps the latter."]
