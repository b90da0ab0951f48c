"""The roles' examples, as ansible-doc shows them, run as a user's own plays."""

import json
import shutil
import sys

import pytest

from tests.support.influxdb import running_influxdb
from tests.support.playbooks import BIN, run_in_clone
from tests.support.runs import host_files
from tests.support.seaweedfs import AWS_ENVIRONMENT, BUCKET, running_seaweedfs
from tests.support.synthetic import changed, fleet, write_history, write_run

HOSTS = fleet(3, types=1)


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def run_example(tmp_path, results):
    def run(role, entry_point, *arguments, env=None, **variables):
        shown = run_in_clone([BIN / "ansible-doc", "-t", "role", "-e", entry_point, f"fleetclock.timers.{role}"])
        example = shown.stdout.partition("EXAMPLES:\n")[2]
        assert "import_role" in example, shown.stdout
        # The playbooks already import each entry point.
        (tmp_path / "play.yml").write_text(example.replace("import_role", "include_role"))
        extra = json.dumps({"timer_results_dir": results, **variables}, default=str)
        return run_in_clone([BIN / "ansible-playbook", tmp_path / "play.yml", *arguments, "-e", extra], env=env)

    return run


def monitors(folder, *names):
    path = folder / "hosts.ini"
    path.write_text("\n".join(["[monitors]", *names, "[monitors:vars]", "ansible_connection=local"]))
    return path


def test_audit(run_example, results):
    done = run_example("clocksource", "audit", timer_results_run_id="one", timer_results_fail_on="never")
    assert done.returncode == 0, done.stdout
    record = host_files(results / "one")["localhost"]
    assert (record["run"]["kind"], record["host"]["status"]) == ("audit", "ok")
    assert (results / "one/report.html").exists()


def test_publish(run_example, results, tmp_path):
    write_run(results, HOSTS)
    with running_influxdb(tmp_path / "influxdb") as influxdb:
        database = influxdb.new_database()
        done = run_example(
            "timer_results",
            "publish",
            timer_results_influxdb_url=influxdb.url,
            timer_results_influxdb_bucket=database,
            vault_influxdb_writer="dummy-token",
        )
        assert done.returncode == 0, done.stdout
        published = influxdb.rows("SELECT * FROM timer_host", database)
    assert sorted(row["host"] for row in published) == [host.name for host in HOSTS]


def test_regressions(run_example, results):
    run = write_history(results, [HOSTS] * 4 + [changed(HOSTS[:1], slowdown=1.5) + HOSTS[1:]])[-1]
    done = run_example("timer_results", "regressions")
    assert done.returncode == 2, done.stdout
    [regression] = json.loads((run / "regressions.json").read_text())["regressions"]
    assert regression["host"] == HOSTS[0].name


def test_sync(run_example, results, tmp_path):
    run = write_run(results, HOSTS)
    sent = host_files(run)
    (tmp_path / "s3").mkdir()
    with running_seaweedfs(tmp_path / "s3") as endpoint:
        bucket = {"timer_results_s3_url": f"s3://{BUCKET}/runs", "timer_results_s3_endpoint": endpoint}
        done = run_example("timer_results", "sync", env=AWS_ENVIRONMENT, **bucket)
        assert done.returncode == 0, done.stdout
        shutil.rmtree(results)
        done = run_example("timer_results", "sync", env=AWS_ENVIRONMENT, **bucket)
        assert done.returncode == 0, done.stdout
    assert host_files(run) == sent


def test_monitoring_takes_one_host_and_refuses_two(run_example, tmp_path):
    grafana = tmp_path / "grafana"
    grafana.mkdir()
    variables = {
        "timer_monitoring_influxdb_url": "http://127.0.0.1:1",
        "timer_monitoring_grafana_dir": grafana,
        "timer_monitoring_grafana_group": grafana.group(),
        "timer_monitoring_grafana_service": "",
        "vault_influxdb_reader": "dummy-token",
        "ansible_python_interpreter": sys.executable,
    }
    inventory = ("-i", monitors(tmp_path, "a", "b"))

    refused = run_example("timer_monitoring", "one_host", *inventory, **variables)
    assert refused.returncode == 2 and "monitoring on 2 hosts" in refused.stdout
    assert not list(grafana.iterdir())

    done = run_example("timer_monitoring", "one_host", *inventory, "--limit", "a", **variables)
    assert done.returncode == 0, done.stdout
    assert list(grafana.glob("datasources/*"))
