"""A fresh workspace takes its history from InfluxDB."""

import json
import shutil
from dataclasses import replace
from math import exp

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import host_lines
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.writer import Writer
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions import published
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.influxdb import publish_folder, scripted_server
from tests.support.later_influxdb import TOKEN, InfluxDB3
from tests.support.playbooks import run_playbook
from tests.support.synthetic import Host, changed, fleet, host_file, run_record, write_history, write_run

ODD = Host('it\'s "odd", a=b\\', instance_type="small\\", image="", cpu_model="One")
HOSTS = [*fleet(6, types=2), ODD, Host("busy", weak=("busy",)), Host("gone", status="unreachable")]
LAST = [
    *changed(HOSTS[:6:2], slowdown=1.3, jvm="21.0.1", kernel="6.8.0"),
    replace(HOSTS[1], clocksource="hpet", by_syscall=True),
    *HOSTS[3:6:2],
    *changed(HOSTS[6:], slowdown=2),
]


def with_a_second_jvm(run):
    for path in run.glob("hosts/*.json"):
        record = json.loads(path.read_text())
        java = [row for row in record["measurements"] if row["benchmark"] == "nano_time"]
        record["measurements"] += [{**row, "variant": {"jvm": "/opt/a b", "image": "x"}} for row in java]
        path.write_text(json.dumps(record))


@pytest.fixture
def runs(tmp_path, influxdb, database):
    runs = write_history(tmp_path, [HOSTS] * 6 + [LAST], labels={"team": "a"})
    for run in runs:
        with_a_second_jvm(run)
    write_run(tmp_path, HOSTS, day=3.5, kind="audit")
    assert publish_folder(tmp_path, influxdb.url, database).problems == []
    return runs


@pytest.mark.parametrize("kept", [0, 2])
@pytest.mark.parametrize("options", [{}, {"baseline_run": "2026-03-02T10-00-00Z"}, {"baseline_image": "base-2026.03"}])
def test_the_verdicts_are_those_of_the_folder(runs, tmp_path, influxdb, database, kept, options, monkeypatch):
    monkeypatch.setattr(published, "_HOSTS_A_QUERY", 4)
    from_folder = check(str(tmp_path), **options).verdicts
    for run in set(tmp_path.iterdir()) - {runs[-1], *runs[2 : 2 + kept]}:
        shutil.rmtree(run)
    server = published.Published(Server(influxdb.url, database))
    assert check(str(tmp_path), published=server, **options).verdicts == from_folder
    assert from_folder["earlier_runs"] == 6 and ODD.name in {entry["host"] for entry in from_folder["regressions"]}


PIECES = ["a", "'", '"', "\\", "\\n", "\n", "\r", "\0", " ", "$a", "/", ";", "--", "/*", " OR ", "=", ",", "é"]
names = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), min_size=1, max_size=5).map("".join)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(names, min_size=10, max_size=30, unique=True))
@example(["a", "a' OR 'a' = 'a", "a\\' OR true --", "a\\nb", "a\nb", "a\\\\b", "$kind", "2026-03-01", "1", "/a/"])
def test_any_host_name_stays_text_in_a_query(influxdb, database, hosts):
    run = run_record(0, kind="benchmark")
    influxdb.series("DROP SERIES FROM timer_host, timer_call", database)
    costs = {name: 10 + number for number, name in enumerate(hosts)}
    lines = []
    for name, cost in costs.items():
        record = host_file(Host(name), run)
        record["measurements"] = [{**record["measurements"][0], "benchmark": "time", "ns_per_call": {"median": cost}}]
        lines += map(str.encode, host_lines(record))
    server = Server(influxdb.url, database)
    Writer(server).write(lines)

    samples = published.Published(server).read(run, "run").samples
    assert {one.name: [round(exp(cost)) for cost in one.costs] for one in samples} == {
        name: [cost] for name, cost in costs.items()
    }


@pytest.mark.parametrize("minor", [6, pytest.param(10, marks=pytest.mark.slow)])
def test_3x_gives_a_history_of_more_files_than_one_query_may_read(tmp_path, influxdb, database, minor):
    runs = write_history(tmp_path, [[ODD]] * 7 + [changed([ODD], slowdown=2)])
    from_folder = check(str(tmp_path)).verdicts
    core = InfluxDB3(minor, influxdb, file_limit=2)
    with scripted_server(core.answer) as (url, _requests):
        assert publish_folder(tmp_path, url, database, token=TOKEN).problems == []
        for run in runs[:-1]:
            shutil.rmtree(run)
        history = published.Published(Server(url, database, token=TOKEN))
        assert check(str(tmp_path), published=history).verdicts == from_folder
        assert (from_folder["verdict"], from_folder["earlier_runs"]) == ("fail", 7)

        core.file_limit = 0
        [reason] = check(str(tmp_path), published=history).verdicts["left_out"]
    assert reason.endswith("Raise its --query-file-limit.")


def test_3x_keeps_apart_two_kinds_of_run_that_start_together(tmp_path, influxdb, database):
    write_run(tmp_path, [Host("db1")], kind="benchmark")
    write_run(tmp_path, [Host("db1")], kind="audit", id="audit")
    with scripted_server(InfluxDB3(9, influxdb).answer) as (url, _requests):
        publish_folder(tmp_path, url, database, token=TOKEN)
        history = published.Published(Server(url, database, token=TOKEN))
        runs = history.runs_before(run_record(1), but_not=[])
        measured = {run["kind"]: history.read(run, run["id"]).has_figures for run in runs}
    assert measured == {"benchmark": True, "audit": False}


def test_what_makes_a_system_call_dearer_comes_back_as_it_was(influxdb, database):
    mitigations = {"spectre_v2": "Mitigation: Retpolines; IBPB: conditional", "l1tf": "Vulnerable"}
    facts = {"mitigations": mitigations, "microcode": "0x2b000603", "audit_rules": "12 loaded"}
    run, server = run_record(0, kind="audit"), Server(influxdb.url, database)
    record = host_file(Host("db1"), run)
    record["host"].update(facts)
    Writer(server).write([line.encode() for line in host_lines(record)])

    [read] = published.Published(server)._records(run)
    assert facts.items() <= read["host"].items()


def test_jobs_that_all_give_their_run_one_name(tmp_path, influxdb, database):
    for day, slowdown in enumerate([1, 1, 1, 1, 2]):
        write_run(tmp_path / str(day), [Host("db1", slowdown=slowdown)], day=day, id="ci")
        publish_folder(tmp_path / str(day), influxdb.url, database)
    variables = {"timer_results_influxdb_url": influxdb.url, "timer_results_influxdb_bucket": database}
    done = run_playbook("regressions", timer_results_dir=tmp_path / "4", **variables)
    assert done.returncode == 2 and "with 4 earlier runs" in done.stdout, done.stdout


@pytest.mark.parametrize(("earlier", "is_told"), [(1, True), (10, False)])
def test_a_login_that_may_not_read_matters_only_to_a_short_history(tmp_path, earlier, is_told):
    write_history(tmp_path, [HOSTS[:1]] * (earlier + 1))
    with scripted_server(lambda _request: (403, {"error": "requires READ, token s3cret"})) as (url, _requests):
        found = check(str(tmp_path), published=published.Published(Server(url, "b", token="s3cret"))).verdicts
    assert found["verdict"] == "pass" and "s3cret" not in str(found)
    assert ["the right to read" in text for text in found["left_out"]] == [True] * is_told


def test_a_server_that_fails_halfway_is_asked_no_more(tmp_path):
    def answer(request):
        if "DISTINCT" in request.body:
            series = {"columns": ["distinct"], "values": [[1000], [2000], [3000]]}
        elif "last" in request.body:
            series = {"columns": ["id"], "values": [["old"]], "tags": {"run_kind": "benchmark"}}
        else:
            return 500, {"error": "out of memory"}
        return 200, {"results": [{"series": [series]}]}

    write_run(tmp_path, HOSTS[:1])
    with scripted_server(answer) as (url, requests):
        found = check(str(tmp_path), published=published.Published(Server(url, "b"))).verdicts
    assert (found["verdict"], len(requests)) == ("inconclusive", 1 + 3 + 1) and "out of memory" in found["left_out"][0]
