import json
import shlex
import subprocess
from datetime import datetime, timezone

import pytest

from tests.support.grafana import Grafana
from tests.support.influxdb import InfluxDB, free_port, running_influxdb
from tests.support.playbooks import ROOT, environment, run_playbook
from tests.support.synthetic import fleet, write_history, write_run

MEASUREMENTS = ("timer_call", "timer_host", "timer_finding", "timer_regression")


def everything(influxdb, database):
    return {name: influxdb.rows(f"SELECT * FROM {name}", database) for name in MEASUREMENTS}


def scalars(section, prefix=""):
    for name, value in section.items():
        if isinstance(value, dict):
            yield from scalars(value, f"{prefix}{name}_")
        elif value is not None and value != []:
            yield prefix + name, " ".join(value) if isinstance(value, list) else value


def expected_point(measurement):
    rest = dict(measurement)
    costs = {f"{name}_ns": value for name, value in rest.pop("ns_per_call").items()}
    tags = {name: str(value) for name, value in {"threads": rest.pop("threads"), **rest.pop("variant", {})}.items()}
    return {**dict(scalars({**costs, **rest})), **tags}


def test_a_real_run_reads_back_equal_and_a_second_publish_adds_nothing(tmp_path, influxdb, database):
    target = {
        "timer_results_dir": tmp_path,
        "timer_results_influxdb_url": influxdb.url,
        "timer_results_influxdb_bucket": database,
    }
    small = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_install_tools": False}
    benchmark = run_playbook("benchmark", timer_results_labels={"team": "core db"}, **small, **target)
    assert benchmark.returncode == 0, benchmark.stdout

    [record] = [json.loads(path.read_bytes()) for path in tmp_path.glob("*/hosts/*.json")]
    stored = everything(influxdb, database)
    run = {
        "time": round(datetime.fromisoformat(record["run"]["started"]).timestamp() * 1000),
        "run_id": record["run"]["id"],
        "host": "localhost",
        "label_team": "core db",
    }
    assert len(stored["timer_call"]) == len(record["measurements"]) > 10
    for measurement in record["measurements"]:
        point = {**expected_point(measurement), **run}
        assert any(point.items() <= row.items() for row in stored["timer_call"]), point
    [host] = stored["timer_host"]
    assert {**dict(scalars(record["host"])), **run}.items() <= host.items()
    messages = sorted(finding["message"] for finding in record["findings"])
    assert sorted(row["message"] for row in stored["timer_finding"]) == messages

    grafana = Grafana(influxdb, database, datetime.now(timezone.utc))
    calls = [row for row in record["measurements"] if row["benchmark"] == "gettimeofday"]
    [worst] = grafana.open("fleet-overview").rows("Worst hosts")
    alone = [row for row in calls if (row["threads"], row["workers"]) == (1, "threads") and not row.get("variant")]
    assert [worst["ns"]] == [row["ns_per_call"]["median"] for row in alone]
    layouts = grafana.open("thread-scaling", benchmark="gettimeofday").rows("Every layout")
    assert sorted(row["rate"] for row in layouts) == sorted(row["calls_per_second"] for row in calls)

    again = run_playbook("publish", **target)
    assert again.returncode == 0, again.stdout
    assert f"Published {sum(map(len, stored.values()))} points" in again.stdout
    assert everything(influxdb, database) == stored


def test_with_influxdb_down_the_error_gives_a_command_that_works_later(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    older, _ = write_history(tmp_path / "it's results", [fleet(2, by_syscall=True)] * 2)
    (tmp_path / "accepted.yml").write_text("- {finding: syscall-fallback, host: host0000, reason: Old}")
    down = run_playbook(
        "publish",
        "-vvv",
        timer_results_dir=older.parent,
        timer_results_run_id=older.name,
        timer_results_acknowledgements=tmp_path / "accepted.yml",
        timer_results_influxdb_url=f"http://ann:url-s3cret@{address}",
    )
    assert down.returncode != 0
    assert "Connection refused" in down.stdout
    assert "s3cret" not in down.stdout

    command = next(line.strip() for line in down.stdout.splitlines() if "playbooks/publish.yml -e" in line)
    with running_influxdb(tmp_path / "influxdb", INFLUXDB_HTTP_BIND_ADDRESS=address) as server:
        server.series("CREATE DATABASE fleetclock")
        later = [*shlex.split(command), "-e", "timer_results_influxdb_password=url-s3cret"]
        subprocess.run(later, cwd=ROOT, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
        assert [row["run_id"] for row in server.rows("SELECT run_id FROM timer_host", "fleetclock")] == [older.name] * 2
        findings = server.rows("SELECT accepted, host FROM timer_finding", "fleetclock")
        assert {row["host"]: row["accepted"] for row in findings} == {"host0000": True, "host0001": False}


@pytest.mark.parametrize(
    "login",
    [
        {"timer_results_influxdb_username": "ann", "timer_results_influxdb_password": "wrong-s3cret"},
        pytest.param({"timer_results_influxdb_token": "wrong-s3cret"}, marks=pytest.mark.slow),
    ],
)
def test_a_refused_login_is_explained_and_not_shown(tmp_path, login):
    results = write_run(tmp_path / "results", fleet(1)).parent
    with running_influxdb(tmp_path / "influxdb", INFLUXDB_HTTP_AUTH_ENABLED="true") as server:
        server.series("CREATE USER ann WITH PASSWORD 'right' WITH ALL PRIVILEGES")
        InfluxDB(server.url, "ann:right").series("CREATE DATABASE fleetclock")
        result = run_playbook(
            "publish", "-vvv", timer_results_dir=results, timer_results_influxdb_url=server.url, **login
        )

    assert result.returncode != 0
    assert "answered 401" in result.stdout
    assert "s3cret" not in result.stdout


def test_bad_files_are_named_and_the_rest_of_every_run_is_sent_without_contacting_a_host(tmp_path, influxdb, database):
    first, second = write_history(tmp_path, [fleet(2)] * 2)
    (first / "hosts/host0000.json").write_text('{"schema": 1, "ru')
    (second / "hosts/host0001.json").write_text('{"schema": 2}')
    result = run_playbook(
        "publish",
        *("-i", "one,two", "--limit", "two"),
        # Any attempt to reach a host would run this program, and fail.
        ansible_ssh_executable="/bin/false",
        ansible_become=True,
        timer_results_dir=tmp_path,
        timer_results_influxdb_url=influxdb.url,
        timer_results_influxdb_bucket=database,
    )

    assert result.returncode != 0
    assert f"{first}/hosts/host0000.json is damaged" in result.stdout
    assert f"{second}/hosts/host0001.json has schema 2" in result.stdout
    sent = [(row["run_id"], row["host"]) for row in everything(influxdb, database)["timer_host"]]
    assert sent == [(first.name, "host0001"), (second.name, "host0000")]


@pytest.mark.slow
def test_a_dry_run_sends_nothing(tmp_path, influxdb, database):
    write_run(tmp_path, fleet(1))
    target = {"timer_results_influxdb_url": influxdb.url, "timer_results_influxdb_bucket": database}
    result = run_playbook("publish", "--check", timer_results_dir=tmp_path, **target)

    assert "Would publish 59 points" in result.stdout
    assert influxdb.rows("SHOW MEASUREMENTS", database) == []


@pytest.mark.slow
def test_with_influxdb_down_a_benchmark_leaves_its_run_folder_whole(tmp_path):
    result = run_playbook(
        "benchmark",
        "-vvv",
        timer_bench_profile="smoke",
        timer_bench_languages=["c"],
        timer_bench_install_tools=False,
        timer_results_dir=tmp_path,
        timer_results_influxdb_url=f"http://ann@127.0.0.1:{free_port()}",
        timer_results_influxdb_password="pass-s3cret",
    )

    assert result.returncode != 0
    assert "-e @AS_BEFORE playbooks/publish.yml" in result.stdout
    files = {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert {"localhost.json", "report.html", "results.csv"} <= set(files)
    assert "s3cret" not in result.stdout + "".join(files.values())
