"""The record of a tune or a revert, and how the other runs live beside it."""

import csv
import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bucket import sync
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run import closing, settings
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.opening import run_section, start_run
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.record import change_file
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder, check_run_id, find_run

from tests.support.changes import CHANGED, EVERY_OUTCOME, write_change_run
from tests.support.runs import host_files
from tests.support.synthetic import Host, write_history, write_run
from tests.unit.results.test_sync import MemoryStore


def test_a_host_file_never_shows_the_source_that_the_host_has_left(tmp_path):
    files = host_files(write_change_run(tmp_path, EVERY_OUTCOME, timer_results_instance_type="m4.large").path)
    hosts = {name: record["host"] for name, record in files.items()}
    assert {name: (host["status"], host.get("clocksource", {}).get("current")) for name, host in hosts.items()} == {
        "changed": ("ok", "tsc"),
        "unchanged": ("ok", "tsc"),
        "left_alone": ("ok", "xen"),
        "failed": ("failed", None),
        "unreachable": ("unreachable", None),
        "waiting": ("ok", "xen"),
    }
    assert {host["instance_type"] for host in hosts.values()} == {"m4.large"}
    assert files["changed"]["change"].items() >= CHANGED.items()


@pytest.mark.parametrize("given", ["nightly", 1234, "é" * 100])
def test_a_pipelines_id_stays_the_benchmarks(tmp_path, given):
    store = MemoryStore()
    first = write_change_run(tmp_path, {"db": {}}, timer_results_run_id=given)
    sync.push(store, first)
    wanted = run_section(run_id=str(given), kind="benchmark", profile="smoke", labels={})
    benchmark = start_run(str(tmp_path), wanted, ["db"], store).folder
    second = write_change_run(tmp_path, {"db": {}}, timer_results_run_id=given)
    assert benchmark.id == str(given)
    assert len({first.id, benchmark.id, check_run_id(second.id)}) == 3
    assert second.id.startswith(str(given)[:80])


def test_labels_that_are_no_mapping_are_refused_by_name(tmp_path):
    with pytest.raises(FleetclockError, match=r"timer_results_labels is .* must be a mapping"):
        write_change_run(tmp_path, {"db": {}}, timer_results_labels=["x"])


def test_a_change_is_the_newest_run_only_where_there_is_no_other(tmp_path):
    change = write_change_run(tmp_path, {"db": {}})
    assert find_run(str(tmp_path), None) == change
    benchmark = write_run(tmp_path, [Host("db")], day=-9000)
    assert find_run(str(tmp_path), None).path == benchmark
    assert find_run(str(tmp_path), change.id) == change


def test_changes_are_neither_judged_nor_history(tmp_path):
    change = write_change_run(tmp_path, {"db": {}})
    for run_id in (None, change.id):
        with pytest.raises(FleetclockError, match="record of a tune, and has no figures"):
            check(str(tmp_path), run_id)
    write_history(tmp_path, [[Host("db")]] * 6)
    write_run(tmp_path, [Host("db", clocksource="hpet")], day=6, kind="tune")
    newest = write_run(tmp_path, [Host("db")], day=7)
    verdicts = check(str(tmp_path)).verdicts
    assert (verdicts["run"]["id"], verdicts["verdict"], verdicts["earlier_runs"]) == (newest.name, "pass", 6)


def test_changes_do_not_crowd_the_history_out_of_a_pull(tmp_path):
    store = MemoryStore()
    for day, kind in enumerate(["benchmark"] * 3 + ["tune", "revert", "tune"]):
        sync.push(store, RunFolder(write_run(tmp_path, [Host("db")], day=day, kind=kind, id=f"{kind}{day}")))
    assert sync.runs_in(store, 2) == ["benchmark1", "benchmark2", "revert4", "tune5"]


def test_closing_sends_the_record_and_its_report_to_the_bucket_and_says_nothing(tmp_path, monkeypatch, capsys):
    store, folder = MemoryStore(), write_change_run(tmp_path, {"db": {}})
    monkeypatch.setattr(settings, "store_from", lambda _url, _endpoint: store)
    closing.close_change(folder, {"timer_results_s3_url": store.url}.get)
    assert set(store.objects(folder.id)) == {"run.json", "hosts/db.json", "report.html", "results.csv"}
    assert capsys.readouterr().out == ""


def test_the_last_word_on_a_host_wins_in_the_bucket_too(tmp_path):
    store, folder = MemoryStore(), write_change_run(tmp_path, {"db": {}})
    sync.push(store, folder)
    folder.write_host(change_file(folder.run(), "db", {}, {**CHANGED, "outcome": "failed"}))
    sync.pull(store, folder)
    sync.push(store, folder)
    assert json.loads(store[f"{folder.id}/hosts/db.json"])["change"]["outcome"] == "failed"


def test_closing_tells_of_all_that_failed_and_shows_no_password(tmp_path, capsys):
    folder = write_change_run(tmp_path, {"a": {}, "b": {}})
    (folder.path / "report.html").mkdir()
    broken = {"timer_results_s3_url": "ftp://bucket", "timer_results_influxdb_url": "http://user:hunter2@127.0.0.1:1"}
    closing.close_change(folder, broken.get)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("Cannot write", "s3://", "Cannot reach InfluxDB", "timers.publish"))
    assert "hunter2" not in printed


def test_the_report_has_the_way_back_for_the_changed_hosts_alone(tmp_path):
    untouched = {**EVERY_OUTCOME["failed"], "drained": False, "touched": False}
    folder = write_change_run(tmp_path, {**EVERY_OUTCOME, "rolled back": untouched})
    write_outputs(folder)
    lists = {path.stem: path.read_text().splitlines() for path in folder.path.glob("todo/*")}
    assert (lists["changed"], lists["remaining"]) == (["changed", "failed"], ["waiting"])
    assert (
        f"fleetclock.timers.revert --limit @{folder.path}/todo/changed.txt" in (folder.path / "report.html").read_text()
    )


def test_the_report_says_what_changed_and_claims_nothing_of_the_clocks(tmp_path):
    folder = write_change_run(tmp_path, {**EVERY_OUTCOME, "<img x": {"outcome": "left_alone", "note": "=<script>x"}})
    printed = summary(write_outputs(folder))
    page = (folder.path / "report.html").read_text()
    assert "1 of 7 hosts changed. 1 host still drained. 1 failed. 1 unreachable. 2 left alone." in printed
    assert printed.splitlines()[2].split()[:4] == ["failed", "failed,", "still", "drained"]
    [row] = [line for line in page.splitlines() if line.startswith("<tr><td>changed")]
    assert all(text in row for text in ("xen", "tsc", "cmdline", "10 s", "trial boot", "/etc/default/grub"))
    assert "The advice is to investigate." in page
    assert not [text for text in ("<img x", "<script>x", "No clock problem") if text in page]
    with (folder.path / "results.csv").open() as stream:
        rows = {row["host"]: row for row in csv.DictReader(stream)}
    assert (rows["changed"]["change_before"], rows["changed"]["change_after"]) == ("xen", "tsc")
    assert rows["<img x"]["change_note"] == "'=<script>x"


@pytest.mark.parametrize("damage", ["text", {"files": 3}, {"outcome": []}, {"recorded": "soon"}])
def test_a_damaged_change_is_named_and_the_rest_is_reported(tmp_path, damage):
    folder = write_change_run(tmp_path, {"a": {}, "b": {}})
    folder.write_host({**folder.read_host("a"), "change": damage})
    fleet = write_outputs(folder)
    assert [host.name for host in fleet.hosts] == ["b"]
    assert "a.json is damaged" in fleet.unreadable[0]
