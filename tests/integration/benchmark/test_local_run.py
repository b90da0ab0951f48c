"""What `make bench` does."""

import csv
import re

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key

from tests.support.playbooks import run_playbook
from tests.support.runs import host_files


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    settings = {
        "timer_bench_profile": "smoke",
        "timer_bench_work_dir": folder / "work dir",
        "timer_results_dir": folder / "my results",
        "timer_results_run_id": "first",
        "timer_results_labels": {"team": "=db, <ops>", "build": 7},
    }
    finished = run_playbook("benchmark", **settings)
    assert finished.returncode == 0, finished.stdout
    return finished, folder / "my results/first", settings


def test_it_ends_with_the_table_and_the_reports_path(run):
    finished, folder, _settings = run
    assert re.search(
        r"^HOST +CLOCKSOURCE +COST +PATH +VERDICT\nlocalhost +\S+ +[\d.,]+ ns +\w+ +\w+", finished.stdout, re.M
    )
    assert f"Report: {folder}/report.html" in finished.stdout
    assert "WARNING" not in finished.stdout


def test_the_host_file_has_both_languages_with_proved_paths(run):
    record = host_files(run[1])["localhost"]
    single = {row["benchmark"]: row for row in record["measurements"] if row["threads"] == 1}
    assert {"current_time_millis", "nano_time", "instant_now", "new_date"} <= set(single)
    assert single["syscall_gettimeofday"]["path"] == "syscall"
    assert record["host"]["jvm"]["version"]
    assert {row["clocksource"] for row in record["measurements"]} == {record["host"]["clocksource"]["current"]}
    assert len(set(map(key, record["measurements"]))) == len(record["measurements"])


def test_the_csv_has_every_measurement(run):
    record = host_files(run[1])["localhost"]
    with (run[1] / "results.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [float(row["median_ns"]) for row in rows] == [row["ns_per_call"]["median"] for row in record["measurements"]]
    assert (rows[0]["label_team"], rows[0]["label_build"]) == ("'=db, <ops>", "7")


def test_an_existing_run_is_not_overwritten(run):
    _finished, folder, settings = run
    before = host_files(folder)
    again = run_playbook("benchmark", **settings)
    assert again.returncode != 0
    assert "exists already" in again.stdout
    assert host_files(folder) == before


def test_report_replays_the_newest_run_and_names_a_damaged_file(run):
    _finished, folder, settings = run
    table = (folder / "results.csv").read_bytes()
    for name in ("report.html", "results.csv"):
        (folder / name).unlink()
    (folder / "hosts/cut.json").write_text('{"schema": 1, "ru')
    again = run_playbook("report", timer_results_dir=settings["timer_results_dir"])
    (folder / "hosts/cut.json").unlink()
    assert again.returncode != 0
    assert "cut.json is damaged" in " ".join(again.stdout.split())
    assert (folder / "results.csv").read_bytes() == table
    assert "cut.json is damaged" in (folder / "report.html").read_text()


def test_a_host_build_with_one_worker(tmp_path):
    finished = run_playbook(
        "benchmark",
        "-e",
        "timer_bench_profile=smoke timer_bench_languages=c timer_bench_max_workers=1 timer_bench_build=host",
        timer_bench_work_dir=tmp_path / "work",
        timer_results_dir=tmp_path,
        timer_results_run_id="run",
    )
    assert finished.returncode == 0, finished.stdout
    rows = host_files(tmp_path / "run")["localhost"]["measurements"]
    assert {(row["language"], row["threads"]) for row in rows} == {("c", 1)}
    assert len(list(tmp_path.glob("work/*/fleetclock-bench-host-*"))) == 1


def test_check_mode_writes_nothing(tmp_path):
    finished = run_playbook("benchmark", "--check", timer_bench_work_dir=tmp_path / "work", timer_results_dir=tmp_path)
    assert finished.returncode == 0, finished.stdout
    assert list(tmp_path.iterdir()) == []
